// Package cli holds the commands, and wires the parts of a server together.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/emerald-flow/emerald/internal/api"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/spf13/cobra"
)

// Exit codes.
const (
	exitFailed = 1 // the run or the operation failed
	exitWrong  = 2 // the file or the call is wrong
)

// wrongCall marks an error as the caller's.
type wrongCall struct{ error }

func (w wrongCall) Unwrap() error { return w.error }

// Main runs a command and returns its exit code.
func Main(args []string) int {
	root := rootCommand()
	root.SetArgs(args)
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, err)
	if !understood {
		fmt.Fprintf(os.Stderr, "See %s --help.\n", command.CommandPath())
	}
	_, wrong := errors.AsType[wrongCall](err)
	if _, invalid := errors.AsType[pipeline.Problems](err); !understood || wrong || invalid {
		return exitWrong
	}
	return exitFailed
}

func rootCommand() *cobra.Command {
	root := serverCommand()
	root.Use, root.Version = "emerald", version()
	root.Short = "A visual workflow server. With no command, it starts the server."
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().String("config", "", "a settings file (default: config.yaml in the data folder, if it exists)")
	root.AddCommand(serverCommand(), runCommand(), validateCommand(), pluginsCommand(), configCommand(), &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "emerald", version()) },
	}, &cobra.Command{
		Use: "openapi", Short: "Print the OpenAPI description of the HTTP API", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			description, err := api.OpenAPI("1")
			fmt.Fprintln(cmd.OutOrStdout(), string(description))
			return err
		},
	})
	root.AddCommand(importCommand(), exportCommand(), applyCommand(), secretsCommand(), runsCommand())
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "dev"
}
