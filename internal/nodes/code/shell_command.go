package code

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/proc"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	maxOutput  = 16 << 20
	stderrTail = 2000
)

type shellConfig struct {
	Command          string            `json:"command" type:"text" escape:"shell" is:"required" placeholder:"ls -l {{input.folder}}" doc:"POSIX shell. A template's value is always literal text, whatever the quotes around it."`
	WorkingDirectory string            `json:"workingDirectory" doc:"By default, the server's."`
	Stdin            value.Value       `json:"stdin" label:"Standard input" is:"advanced" doc:"Text, or a file."`
	Env              map[string]string `json:"env" label:"Environment" is:"advanced" doc:"Added to PATH, HOME and the few other variables that the command gets."`
	TimeoutSeconds   float64           `json:"timeoutSeconds" default:"60" min:"0.001" max:"31536000" doc:"After this, the command and all that it started are ended."`
}

func shellCommand() *catalog.Node {
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "action:shell_command", Label: "Shell command", Icon: "terminal", Color: color, MenuPath: []string{"Code"},
			Description: "Run a command with sh, as the server's user. A non-zero exit, or over 16 MB of output, fails the node.",
			Hints: []catalog.Hint{
				{Expression: "input.stdout", Label: "What it printed; a file if that is not text"}, {Expression: "input.stderr", Label: "Its error output"},
				{Expression: "input.duration_ms", Label: "How long it took"},
			},
		},
		Effect: catalog.Always(catalog.Once),
	}, runShell)
}

func runShell(ctx context.Context, call *catalog.Call, c shellConfig) (catalog.Outcome, error) {
	limit := time.Duration(c.TimeoutSeconds * float64(time.Second))
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the command timed out after %s (timeoutSeconds)", limit))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &capped{stop: stop}, &capped{stop: stop}
	command, err := c.command()
	if err != nil {
		return catalog.Outcome{}, catalog.Permanent(err)
	}
	command.Stdout, command.Stderr, command.Stdin = stdout, stderr, strings.NewReader(c.Stdin.Text())
	if file, ok := c.Stdin.File(); ok {
		content, _, err := call.Files().Open(file)
		if err != nil {
			return catalog.Outcome{}, catalog.Permanent(fmt.Errorf("stdin: %w", err))
		}
		defer content.Close()
		command.Stdin = content
	}
	began := time.Now()
	process, err := proc.Start(command)
	if err != nil {
		return catalog.Outcome{}, fmt.Errorf("start the command: %w", err)
	}
	defer context.AfterFunc(ctx, process.Kill)()
	if ending := process.Ending(); ending != "exit status 0" || stdout.over || stderr.over {
		if err = context.Cause(ctx); err == nil {
			err = errors.New("the command ended with " + ending)
		}
		// Masked before it is cut, so that no half of a secret is left.
		if said := strings.TrimSpace(secrets.NewMasker(call.Secrets()).Text(stderr.text.String())); said != "" {
			err = fmt.Errorf("%w: %s", err, said[max(0, len(said)-stderrTail):])
		}
		return catalog.Outcome{}, err
	}
	var output value.Builder
	output.Set("command", value.String(c.Command))
	output.Set("working_directory", value.String(c.WorkingDirectory))
	output.Set("exit_code", value.Int(0))
	output.Set("success", value.True)
	output.Set("duration_ms", value.Int(time.Since(began).Milliseconds()))
	err = errors.Join(stdout.store(call, &output, "stdout"), stderr.store(call, &output, "stderr"))
	return catalog.Outcome{Output: output.Value()}, err
}

func (c shellConfig) command() (proc.Command, error) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		return proc.Command{}, fmt.Errorf("this machine has no sh: %w", err)
	}
	if info, err := os.Stat(c.WorkingDirectory); c.WorkingDirectory != "" && (err != nil || !info.IsDir()) {
		return proc.Command{}, fmt.Errorf("workingDirectory: there is no folder %q", c.WorkingDirectory)
	}
	const longestArgument = 128<<10 - 1 // Linux's
	if len(c.Command) > longestArgument {
		return proc.Command{}, errors.New("with its values, the command is over the limit of 128 KB; pass large data through stdin")
	}
	env := proc.CleanEnv()
	for name, text := range c.Env {
		env = append(env, name+"="+text)
	}
	return proc.Command{Path: shell, Args: []string{"-c", c.Command}, Dir: c.WorkingDirectory, Env: env}, nil
}

// capped collects output, and stops the command once there is too much.
type capped struct {
	text bytes.Buffer
	over bool
	stop context.CancelCauseFunc
}

func (c *capped) Write(p []byte) (int, error) {
	if c.over = c.over || c.text.Len()+len(p) > maxOutput; c.over {
		c.stop(catalog.Permanent(fmt.Errorf("the command printed more than the limit of %d MB; have it write to a file", maxOutput>>20)))
		return len(p), nil
	}
	return c.text.Write(p)
}

func (c *capped) store(call *catalog.Call, output *value.Builder, name string) error {
	if utf8.Valid(c.text.Bytes()) {
		output.Set(name, value.String(c.text.String()))
		return nil
	}
	file, err := call.Files().Save(name, "application/octet-stream", &c.text)
	output.Set(name, file.Value())
	return err
}
