package proc

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Start runs the program in a job object, whose processes Windows ends when
// its one handle closes.
func Start(command Command) (*Process, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	p := &Process{done: make(chan struct{}), terminate: func() {}, kill: sync.OnceFunc(func() { _ = windows.CloseHandle(job) })}
	cmd := exec.Command(command.Path, command.Args...)
	cmd.Dir, cmd.Env = command.Dir, append([]string{}, command.Env...) // nil would mean ours
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = command.Stdin, command.Stdout, command.Stderr, pipeDelay
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		p.kill()
		return nil, err
	}
	if err := confine(job, cmd.Process); err != nil {
		p.kill()
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	go func() {
		defer close(p.done)
		_ = cmd.Wait()
		p.kill()
		_ = os.RemoveAll(command.Scratch)
		p.ending = cmd.ProcessState.String()
	}()
	return p, nil
}

func confine(job windows.Handle, process *os.Process) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	var assigning error
	err = process.WithHandle(func(handle uintptr) { assigning = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return errors.Join(err, assigning)
}
