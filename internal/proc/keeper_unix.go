//go:build unix

package proc

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// A keeper is this same binary, standing between the server and one program.
// It reads a pipe that only the server can write to. However the server ends,
// the kernel closes that pipe, and the keeper ends the program's whole tree.
// A byte on the pipe has it send the program SIGTERM.
const (
	keeperName = "emerald-keeper"
	lifelineFD = 3
	reportFD   = 4
)

// Taking over in init needs no help from main, spares the keeper most of the
// binary's start-up, and runs on the main thread, which Pdeathsig follows.
func init() {
	if len(os.Args) < 3 || os.Args[0] != keeperName {
		return
	}
	syscall.CloseOnExec(lifelineFD)
	syscall.CloseOnExec(reportFD)
	// A signal to the whole group is meant for the program.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	ending := keep(os.Args[2:])
	_ = os.RemoveAll(os.Args[1])
	_, _ = syscall.Write(reportFD, []byte(ending))
	_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL)
	os.Exit(1)
}

// keep runs the program to its end, and says what that was.
func keep(argv []string) string {
	program, err := os.StartProcess(argv[0], argv, &os.ProcAttr{
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}, Sys: adoptDescendants(),
	})
	if err != nil {
		return err.Error()
	}
	go func() {
		lifeline := os.NewFile(lifelineFD, "lifeline")
		for {
			if _, err := lifeline.Read(make([]byte, 1)); err != nil {
				break
			}
			_ = program.Signal(syscall.SIGTERM)
		}
		_ = program.Kill()
	}()
	defer killDescendants()
	for {
		// Adopted orphans end here too.
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case pid == program.Pid && status.Signaled():
			return "signal: " + status.Signal().String()
		case pid == program.Pid:
			return fmt.Sprint("exit status ", status.ExitStatus())
		case err != nil && err != syscall.EINTR:
			return err.Error()
		}
	}
}
