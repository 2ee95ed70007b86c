package yarn

import (
	"fmt"
	"testing"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
)

func TestContainerNames(t *testing.T) {
	attempt := hadooprpc.Message{}.Bytes(1, applicationID(job.ID{Stamp: 17, Sequence: 2})).Int(2, 3)
	for number, want := range map[int64]string{5: "container_17_0002_03_000005", 4<<40 + 5: "container_e04_17_0002_03_000005"} {
		name := containerName(hadooprpc.Parse(hadooprpc.Message{}.Bytes(2, attempt).Int(3, number)))
		if application, n, err := parseContainerName(name); name != want || application != "application_17_0002" || n != 3 || err != nil {
			t.Errorf("got %s of attempt %d, %v; want %s", name, n, err, want)
		}
	}
}

func TestANameServiceHasNoPort(t *testing.T) {
	for host, want := range map[string]string{"ns1": "ns1 -1", "nn:8020": "nn 8020"} {
		url := hadooprpc.Parse(resourceURL(fsys.Path{Scheme: "hdfs", Host: host, Path: "/a"}))
		if got := fmt.Sprint(url.Text(2), " ", url.Int(3)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
