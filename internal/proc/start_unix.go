//go:build unix

package proc

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// Start runs the program under a keeper.
func Start(command Command) (*Process, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	theirLifeline, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirLifeline.Close()
	report, theirReport, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	defer theirReport.Close()
	keeper := &exec.Cmd{
		Path: self, Args: append([]string{keeperName, command.Scratch, command.Path}, command.Args...),
		Dir: command.Dir, Env: append([]string{}, command.Env...), // nil would mean ours
		Stdin: command.Stdin, Stdout: command.Stdout, Stderr: command.Stderr, WaitDelay: pipeDelay,
		ExtraFiles:  []*os.File{theirLifeline, theirReport},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err := keeper.Start(); err != nil {
		return nil, errors.Join(err, lifeline.Close(), report.Close())
	}
	p := &Process{done: make(chan struct{}), kill: func() { _ = lifeline.Close() }}
	p.terminate = func() { _, _ = lifeline.Write([]byte{0}) }
	go func() {
		defer close(p.done)
		defer report.Close()
		defer lifeline.Close()
		ending, _ := io.ReadAll(report)
		// In case the keeper was killed itself. Until Wait, no other group can have its id.
		_ = syscall.Kill(-keeper.Process.Pid, syscall.SIGKILL)
		_ = keeper.Wait()
		_ = os.RemoveAll(command.Scratch)
		p.ending = cmp.Or(strings.TrimSpace(string(ending)), keeper.ProcessState.String())
	}()
	return p, nil
}
