package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const s3Identities = `{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}],
  "actions": ["Admin", "Read", "Write", "List"]}]}`

// startS3 starts SeaweedFS with the bucket "test". In its first 20 seconds a write may have to wait.
func startS3(ctx context.Context, s *site) (map[string]string, error) {
	weed, err := findWeed(ctx)
	if err != nil {
		return nil, err
	}
	ports, err := s.freePorts(8)
	if err != nil {
		return nil, err
	}
	accessKey, secretKey := rand.Text(), rand.Text()
	err = errors.Join(os.RemoveAll(s.path("data")), os.Mkdir(s.path("data"), 0o700),
		os.WriteFile(s.path("s3.json"), fmt.Appendf(nil, s3Identities, accessKey, secretKey), 0o600))
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(weed, "server", "-dir="+s.path("data"), "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=256", "-volume.max=200", "-volume.minFreeSpace=100MiB",
		"-s3", "-s3.port.iceberg=0", "-s3.config="+s.path("s3.json"))
	for i, server := range []string{"s3", "master", "volume", "filer"} {
		cmd.Args = append(cmd.Args, fmt.Sprintf("-%s.port=%d", server, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", server, ports[2*i+1]))
	}
	cmd.Dir = s.dir
	s.stops = append(s.stops, func() { removeSockets(ports) })
	if err := s.spawn("weed", cmd, syscall.SIGKILL); err != nil { // it takes half a minute over SIGTERM
		return nil, err
	}
	address := fmt.Sprintf("127.0.0.1:%d", ports[0])
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: "us-east-1", MaxRetries: 1})
	if err != nil {
		return nil, err
	}
	err = s.await(ctx, func() error {
		client.MakeBucket(ctx, "test", minio.MakeBucketOptions{}) // the write shows whether it exists
		if _, err := client.PutObject(ctx, "test", "ready", strings.NewReader("ready"), 5, minio.PutObjectOptions{}); err != nil {
			return err
		}
		return client.RemoveObject(ctx, "test", "ready", minio.RemoveObjectOptions{})
	})
	return map[string]string{
		"AWS_ENDPOINT_URL":          "http://" + address,
		"AWS_ACCESS_KEY_ID":         accessKey,
		"AWS_SECRET_ACCESS_KEY":     secretKey,
		"AWS_EC2_METADATA_DISABLED": "true",
		"AWS_REGION":                "us-east-1",
	}, err
}

// removeSockets removes the Unix sockets that a killed weed leaves, which are named after its ports.
func removeSockets(ports []int) {
	for _, port := range ports {
		sockets, _ := filepath.Glob(fmt.Sprintf("/tmp/seaweedfs-*-%d.sock", port))
		for _, socket := range sockets {
			os.Remove(socket)
		}
	}
}

// findWeed returns the weed on PATH, or else conda-forge's, which it installs in the user's cache once.
func findWeed(ctx context.Context) (string, error) {
	if weed, err := exec.LookPath("weed"); err == nil {
		return weed, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "gostream-test", "seaweedfs")
	weed := filepath.Join(prefix, "bin", "weed")
	if _, err := os.Stat(weed); err == nil {
		return weed, nil
	}
	output, err := exec.CommandContext(ctx, "micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "seaweedfs").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("install SeaweedFS (put weed or micromamba on PATH): %w\n%s", err, output)
	}
	return weed, nil
}
