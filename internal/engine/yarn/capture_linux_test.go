//go:build cluster

package yarn_test

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// capture has the kernel copy every packet on the loopback interface into a buffer of at least size bytes.
// The function that it returns gives that buffer, and fails the test if a packet is missing from it.
func (s *site) capture(size int64) (captured func() []byte) {
	const blockSize = 1 << 20
	interfaces, err := net.Interfaces()
	s.must(err)
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			s.Fatal("only the test's own traffic may be captured: run it in a network namespace, as `make test-secured` does")
		}
	}
	socket, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
	s.must(err)
	s.Cleanup(func() { unix.Close(socket) })
	blocks := uint32(size/blockSize + 1)
	ring := unix.TpacketReq3{Block_size: blockSize, Block_nr: blocks, Frame_size: blockSize, Frame_nr: blocks, Retire_blk_tov: 60_000}
	s.must(unix.SetsockoptInt(socket, unix.SOL_PACKET, unix.PACKET_VERSION, unix.TPACKET_V3))
	s.must(unix.SetsockoptInt(socket, unix.SOL_PACKET, unix.PACKET_IGNORE_OUTGOING, 1)) // Each packet also comes in.
	s.must(unix.SetsockoptTpacketReq3(socket, unix.SOL_PACKET, unix.PACKET_RX_RING, &ring))
	buffer, err := unix.Mmap(socket, 0, int(blocks)*blockSize, unix.PROT_READ, unix.MAP_SHARED)
	s.must(err)
	s.Cleanup(func() { unix.Munmap(buffer) })
	everyProtocol := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_ALL))
	s.must(unix.Bind(socket, &unix.SockaddrLinklayer{Protocol: everyProtocol}))
	return func() []byte {
		counts, err := unix.GetsockoptTpacketStatsV3(socket, unix.SOL_PACKET, unix.PACKET_STATISTICS)
		if s.must(err); counts.Packets == 0 || counts.Drops > 0 {
			s.Fatalf("%d of %d packets were not captured", counts.Drops, counts.Packets)
		}
		return buffer
	}
}

// One job runs at each level. The lower two show that the capture would see what privacy hides.
func TestSecuredOnlyPrivacyHidesNamesAndRecords(t *testing.T) {
	for _, kind := range []string{"yarn-kerberos", "yarn-kerberos-integrity", "yarn-kerberos-authentication"} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t, kind)
			info, err := os.Stat(program)
			s.must(err)
			captured := s.capture(8 * info.Size()) // The program goes to three DataNodes and two NodeManagers.

			name, record := rand.Text(), rand.Text()
			s.write(name, strings.Repeat(record+"\t1\n", 100))
			s.run("fs", "-mkdir", s.hdfs+"/in")
			s.run("fs", "-put", name, s.hdfs+"/in")
			s.start("-D", "mapreduce.job.maps=1", "-mapper", `awk '{ print } END { print $0, ENVIRON["mapreduce_map_input_file"] > "/dev/stderr" }'`, "-reducer", "uniq").wait(true, name, record)
			if got := s.run("fs", "-cat", s.hdfs+"/out/part-00000"); got != record+"\t1\n" {
				t.Errorf("the job wrote %q", got)
			}

			traffic, hidden := captured(), kind == "yarn-kerberos"
			for what, text := range map[string]string{"file's name": name, "record": record} {
				if seen := bytes.Contains(traffic, []byte(text)); seen == hidden {
					t.Errorf("the %s is seen in the traffic: %v", what, seen)
				}
			}
		})
	}
}
