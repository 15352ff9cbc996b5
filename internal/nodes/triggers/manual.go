package triggers

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/llm/toolspec"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

type manualConfig struct {
	Inputs []manualInput `json:"inputs" is:"literal" doc:"These make the form that starts a run, and are checked for every caller."`

	MCPTool         bool   `json:"mcpTool" label:"Offer as an MCP tool" is:"literal" doc:"Once the pipeline is published, MCP clients with an API token can run it."`
	ToolName        string `json:"toolName" is:"literal" showIf:"mcpTool=true" placeholder:"The pipeline's id"`
	ToolDescription string `json:"toolDescription" type:"text" is:"literal" showIf:"mcpTool=true" placeholder:"The pipeline's description"`
}

type manualInput struct {
	Name        string      `json:"name" is:"required,literal"`
	Label       string      `json:"label" is:"literal"`
	Type        string      `json:"type" default:"string" options:"string,text,number,integer,boolean,json" is:"literal"`
	Required    bool        `json:"required" is:"literal"`
	Default     value.Value `json:"default" is:"literal"`
	Description string      `json:"description" is:"literal"`
}

func manual() *catalog.Node {
	return catalog.Define[manualConfig](catalog.Node{
		Spec: catalog.Spec{
			Type: "trigger:manual", Label: "Manual", Icon: "play", Color: color, FormFrom: "inputs", Sample: value.EmptyObject,
			Description: "Start a run from the editor, the API, the command line or another pipeline. Its output is the object that was passed.",
		},
		Callable: true,
		Fire:     fireManual,
	}, nil)
}

// Offer is a pipeline as a tool. What its author left blank is empty.
type Offer struct {
	Name, Description string
	Parameters        value.Value
}

// OfferOf reads a manual trigger's config, and reports whether it opts in as an MCP tool.
func OfferOf(config value.Value) (Offer, bool) {
	var c manualConfig
	if !config.Get("mcpTool").IsTrue() || value.Decode(config, &c) != nil {
		return Offer{}, false
	}
	parameters := make([]toolspec.Parameter, len(c.Inputs))
	for i, in := range c.Inputs {
		parameters[i] = toolspec.Parameter{
			Name: in.Name, Description: cmp.Or(in.Description, in.Label), Type: in.Type,
			Required: in.Required && in.Default.IsZero(), Default: in.Default,
		}
		if schemaType, differs := map[string]string{"text": "string", "json": ""}[in.Type]; differs {
			parameters[i].Type = schemaType
		}
	}
	return Offer{c.ToolName, c.ToolDescription, toolspec.Parameters(parameters...)}, true
}

func fireManual(config, input value.Value) (value.Value, error) {
	var c manualConfig
	if err := value.Decode(config, &c); err != nil {
		return value.Value{}, err
	}
	output := cmp.Or(input, value.EmptyObject).AsObject()
	var problems []error
	for _, in := range c.Inputs {
		given, field := output.Get(in.Name), nodespec.Field{Type: nodespec.Type(in.Type)}
		switch {
		case given.Kind() != value.KindNull:
			if err := field.Check(given.JSON()); err != nil {
				problems = append(problems, fmt.Errorf("the input %q %w", in.Name, err))
			}
		case !in.Default.IsZero():
			output = output.With(member(in.Name, in.Default))
		case in.Required:
			problems = append(problems, fmt.Errorf("the input %q is required", in.Name))
		}
	}
	return output, errors.Join(problems...)
}
