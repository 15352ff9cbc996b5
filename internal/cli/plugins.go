package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/emerald-flow/emerald/internal/plugins"
	"github.com/emerald-flow/emerald/internal/value"
)

func pluginsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "plugins", Short: "Work with plugins", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	command.AddCommand(append(managingCommands(), inspectCommand(), newPluginCommand(), devCommand(), callCommand(), pluginRunCommand())...)
	return command
}

func inspectCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use: "inspect DIR", Short: "Show what a plugin offers, and what is wrong with it", Args: cobra.ExactArgs(1),
		Long: "Show what a plugin offers, and what is wrong with it.\nThe plugin is run, to describe its nodes. No MCP server is started.",
		RunE: func(cmd *cobra.Command, args []string) error {
			report := plugins.Inspect(cmd.Context(), args[0])
			write := writeReportTable
			if asJSON {
				write = writeReportJSON
			}
			if err := write(cmd.OutOrStdout(), report); err != nil || report.OK {
				return err
			}
			return fmt.Errorf("the plugin in %s does not load", args[0])
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	return command
}

func writeReportJSON(out io.Writer, report plugins.Report) error {
	document, err := value.Of(report)
	if err == nil {
		_, err = fmt.Fprintln(out, document)
	}
	return err
}

func writeReportTable(out io.Writer, report plugins.Report) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(heading string, lines ...string) {
		if len(lines) == 0 {
			lines = []string{"none"}
		}
		fmt.Fprintf(table, "%s\t%s\n", heading, strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n\t"))
	}
	loads := "no"
	if report.OK {
		loads = "yes"
	}
	row("Loads", loads)
	row("Format", string(report.Format))
	row("Nodes", report.Nodes...)
	row("Skills", report.Skills...)
	row("MCP servers", report.MCPServers...)
	row("Diagnostics", report.Diagnostics...)
	return table.Flush()
}
