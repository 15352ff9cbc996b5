package tools

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/llm/toolspec"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

type naming struct {
	ToolName        string `json:"toolName" is:"literal" placeholder:"From the node's label"`
	ToolDescription string `json:"toolDescription" type:"text" doc:"Tells the model what the tool does, and when to use it."`
}

type argument struct {
	Name        string `json:"name" is:"required,literal"`
	Type        string `json:"type" default:"string" options:"string,number,integer,boolean,object,array" is:"literal"`
	Description string `json:"description" is:"literal"`
	Required    bool   `json:"required" is:"literal"`
}

var argumentsField = nodespec.Fields[struct {
	Arguments []argument `json:"arguments" is:"literal" doc:"The model fills these and nothing else. Fields read them as args.name."`
}]()[0]

// derive makes the tool of an action.
func derive(action *catalog.Node) *catalog.Node {
	declared := argumentsField
	if hasField(action, declared.Name) {
		declared.Name, declared.Label = "toolArguments", "Tool arguments"
	}
	node := extend(action, append(nodespec.Fields[naming](), declared), nil)
	node.Type, node.Kind = toolType(action), catalog.Tool
	node.Pins, node.PinsFrom, node.TakesOnePin, node.Hints, node.Examples = nil, "", false, nil, nil
	run, validate := node.Run, node.Validate
	node.Run = func(ctx context.Context, call *catalog.Call) (catalog.Outcome, error) {
		if action.Spawns {
			call = withArgsAsInput(call)
		}
		outcome, err := run(ctx, call)
		outcome.Pins = nil
		return outcome, err
	}
	node.Validate = func(ctx context.Context, written value.Value) (problems []catalog.Problem) {
		if validate != nil {
			problems = validate(ctx, written)
		}
		return append(problems, checkArguments(action, declared.Name, written)...)
	}
	node.Tool = &catalog.Tooling{Define: func(_ context.Context, call *catalog.Call, label string) ([]catalog.ToolDefinition, error) {
		var parameters []toolspec.Parameter
		for _, a := range call.Config.Get(declared.Name).Elements() {
			parameters = append(parameters, toolspec.Parameter{
				Name: a.Get("name").Text(), Type: cmp.Or(a.Get("type").Text(), "string"),
				Description: a.Get("description").Text(), Required: a.Get("required").IsTrue(),
			})
		}
		return definition(call, label, action.Description, toolspec.Parameters(parameters...)), nil
	}}
	return node
}

// withArgsAsInput gives a sub-pipeline without params the model's arguments,
// both as its input's keys and under `arguments`.
func withArgsAsInput(call *catalog.Call) *catalog.Call {
	inner, args := *call, call.ToolCall().Args
	inner.Input = value.Merge(value.Object(member("arguments", args)), args)
	return &inner
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// definition names and describes a tool from the fields of naming.
func definition(call *catalog.Call, label, description string, parameters value.Value) []catalog.ToolDefinition {
	slug := func(text string) string {
		return strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "_"), "_")
	}
	name := call.Config.Get("toolName").Text()
	if !toolspec.ValidName(name) {
		name = cmp.Or(slug(name), slug(label), slug(call.Identity().Node), "tool")
	}
	return []catalog.ToolDefinition{{Name: name, Description: cmp.Or(call.Config.Get("toolDescription").Text(), description), Parameters: parameters}}
}

var (
	validArgument = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
	readArgument  = regexp.MustCompile(`(?:\{\{|<<)[^{}<>]*?\bargs\??\.([a-zA-Z_]\w*)`)
)

func checkArguments(action *catalog.Node, key string, written value.Value) (problems []catalog.Problem) {
	var names []string
	for _, a := range written.Get(key).Elements() {
		name := a.Get("name").Text()
		if slices.Contains(names, name) {
			problems = append(problems, catalog.Problem{Field: key, Message: fmt.Sprintf("two arguments are named %q", name)})
		} else if !validArgument.MatchString(name) {
			problems = append(problems, catalog.Problem{Field: key, Message: fmt.Sprintf("models refuse the name %q; use up to 64 letters, digits and underscores", name)})
		}
		names = append(names, name)
	}
	for _, field := range action.Fields {
		for _, read := range readArgument.FindAllStringSubmatch(written.Get(field.Name).JSON(), -1) {
			if !field.Literal && !slices.Contains(names, read[1]) && !strings.Contains(read[0], ".args") {
				problems = append(problems, catalog.Problem{Field: field.Name, Warning: true, Message: fmt.Sprintf("reads args.%s, which is not among the tool's arguments", read[1])})
			}
		}
	}
	return problems
}
