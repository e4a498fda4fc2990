package proc

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// groupAttributes also has the kernel end the child if this process is killed before it can.
func groupAttributes(id int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pgid: id, Pdeathsig: syscall.SIGKILL}
}

// adoptStrays adds the groups of descendants that left the child's, as a browser under Puppeteer does.
// It must run while their parents live.
func (g *group) adoptStrays() {
	for queue := []string{strconv.Itoa(g.child)}; len(queue) > 0; queue = queue[1:] {
		tasks := "/proc/" + queue[0] + "/task/"
		threads, _ := os.ReadDir(tasks)
		for _, thread := range threads {
			children, _ := os.ReadFile(tasks + thread.Name() + "/children")
			for child := range strings.FieldsSeq(string(children)) {
				queue = append(queue, child)
				pid, _ := strconv.Atoi(child)
				if id, err := syscall.Getpgid(pid); err == nil && id == pid && !slices.Contains(g.ids, id) {
					g.add(id)
				}
			}
		}
	}
}

func (g *group) survivors() (names []string) {
	for _, stat := range g.stats() {
		names = append(names, stat[:strings.LastIndexByte(stat, ')')+1])
	}
	return names
}

func (g *group) ticks() (total int, known bool) {
	const firstTime, times = 11, 4 // its own and its ended children's, in user and system mode
	for _, stat := range g.stats() {
		if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) >= firstTime+times {
			for _, field := range fields[firstTime : firstTime+times] {
				count, _ := strconv.Atoi(field)
				total, known = total+count, true
			}
		}
	}
	return total, known
}

// stats returns the line of /proc/PID/stat for each process of the group that still runs, but for the tether.
func (g *group) stats() (lines []string) {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil || pid == g.tether.pid() {
			continue
		}
		if id, err := syscall.Getpgid(pid); err != nil || !slices.Contains(g.ids, id) {
			continue
		}
		// The line starts "PID (NAME) STATE".
		stat, _ := os.ReadFile("/proc/" + process.Name() + "/stat")
		if end := bytes.LastIndexByte(stat, ')'); end > 0 && !bytes.HasPrefix(stat[end:], []byte(") Z")) {
			lines = append(lines, string(stat))
		}
	}
	return lines
}
