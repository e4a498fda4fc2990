package proc

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a job object. The system ends its processes when the handle closes, also if we are killed.
type group struct {
	job windows.Handle
}

func startGroup(command *exec.Cmd) (*group, error) {
	// It stays suspended until it is in the job, or what it starts at once would be outside.
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_SUSPENDED}
	line, viaShell, err := cmdLine(command.Path, command.Args[1:])
	if err != nil {
		return nil, err
	}
	if viaShell {
		command.Path, command.SysProcAttr.CmdLine = comSpec(), line
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &group{job: job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err == nil {
		err = command.Start()
	}
	if err != nil {
		g.release()
		return nil, err
	}
	_ = command.Process.WithHandle(func(handle uintptr) {
		if err = windows.AssignProcessToJobObject(job, windows.Handle(handle)); err == nil {
			err = resume(handle)
		}
	})
	if err != nil {
		_ = command.Process.Kill()
		_ = command.Wait()
		g.release()
		return nil, err
	}
	return g, nil
}

// resume goes by the process, since os/exec keeps no handle of its first thread.
func resume(process uintptr) error {
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(process); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// jobAccounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type jobAccounting struct {
	_               [4]int64
	_               [2]uint32
	activeProcesses uint32
	_               uint32
}

func (g *group) count() uint32 {
	var info jobAccounting
	_ = windows.QueryInformationJobObject(g.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), nil)
	return info.activeProcesses
}

func (g *group) survivors() []string {
	if n := g.count(); n > 0 {
		return []string{fmt.Sprintf("%d processes", n)}
	}
	return nil
}

func (g *group) adoptStrays() {}
func (g *group) alive() bool  { return g.count() > 0 }
func (g *group) terminate()   { g.kill() }
func (g *group) kill()        { _ = windows.TerminateJobObject(g.job, 1) }
func (g *group) release()     { _ = windows.CloseHandle(g.job) }

func statusOf(state *os.ProcessState) Status { return Status{Code: state.ExitCode()} }

// Shell returns the command and arguments that run a line of the user's in the system's shell.
func Shell(line string) (command string, args []string) {
	return comSpec(), []string{"/d", "/s", "/c", line}
}

func comSpec() string { return cmp.Or(os.Getenv("ComSpec"), `C:\Windows\System32\cmd.exe`) }

func (*group) ticks() (total int, known bool) { return 0, false }
