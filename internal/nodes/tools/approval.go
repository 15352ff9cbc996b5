package tools

import (
	"context"
	"errors"
	"fmt"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
	"github.com/go-json-experiment/json/jsontext"
)

const approvalKey = "requireApproval"

var approvalFields = nodespec.Fields[struct {
	RequireApproval bool `json:"requireApproval" label:"Ask a person first" is:"literal" doc:"Each call waits in the Approvals inbox. The model is told of a rejection."`
}]()

// runnable gives a node that has only Tooling its Run.
func runnable(tool *catalog.Node) *catalog.Node {
	node := *tool
	node.Run = func(ctx context.Context, call *catalog.Call) (catalog.Outcome, error) {
		asked := call.ToolCall()
		result, err := tool.Tool.Call(ctx, call, asked.Name, asked.Args)
		return catalog.Outcome{Output: result}, err
	}
	if node.Effect == nil {
		node.Effect = catalog.Always(catalog.Once)
	}
	return &node
}

// needsApproval errs on the safe side, since a plugin's config is not refused for a value such as "yes".
func needsApproval(setting value.Value) bool {
	return setting.Text() != "" && setting.Text() != "false"
}

func withApproval(tool *catalog.Node) *catalog.Node {
	node := extend(tool, nil, approvalFields)
	run := node.Run
	node.Awaits = func(written value.Value) catalog.WaitReason {
		if needsApproval(written.Get(approvalKey)) {
			return catalog.ForApproval
		} else if tool.Awaits != nil {
			return tool.Awaits(written)
		}
		return ""
	}
	node.Run = func(ctx context.Context, call *catalog.Call) (catalog.Outcome, error) {
		switch wake := call.Wake; {
		case !needsApproval(call.Config.Get(approvalKey)), wake != nil && wake.Reason != catalog.ForApproval:
			return run(ctx, call)
		case wake == nil:
			return catalog.Outcome{Wait: question(call)}, nil
		case !wake.Answer.Get("approved").IsTrue():
			return catalog.Outcome{}, catalog.Permanent(rejection(wake.Answer.Get("comment").Text()))
		}
		first := *call
		first.Wake = nil
		return run(ctx, &first)
	}
	return node
}

func question(call *catalog.Call) *catalog.Wait {
	asked := call.ToolCall()
	args := jsontext.Value(secrets.NewMasker(call.Secrets()).Value(asked.Args).JSON())
	_ = args.Indent(jsontext.WithIndent("  ")) // it stays as it is, should masking have made two names alike
	return &catalog.Wait{Reason: catalog.ForApproval, Title: fmt.Sprintf("Let the agent call %s?", asked.Name), Message: string(args)}
}

func rejection(comment string) error {
	if comment == "" {
		return errors.New("a person rejected this call, so it did not run")
	}
	return fmt.Errorf("a person rejected this call, so it did not run; they said: %s", comment)
}
