package proc

import (
	"os"
	"strconv"
	"strings"
)

// MemoryKills counts the processes that the kernel has ended in this container
// for lack of memory. It is 0 where the kernel does not say.
func MemoryKills() int {
	const cgroupV2, cgroupV1 = "/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"
	for _, name := range []string{cgroupV2, cgroupV1} {
		data, _ := os.ReadFile(name)
		for line := range strings.Lines(string(data)) {
			if count, ok := strings.CutPrefix(line, "oom_kill "); ok {
				n, _ := strconv.Atoi(strings.TrimSpace(count))
				return n
			}
		}
	}
	return 0
}
