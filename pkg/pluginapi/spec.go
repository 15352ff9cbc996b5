package pluginapi

// PluginInfo describes a plugin and its nodes.
type PluginInfo struct {
	ID         string     `json:"id"` // must equal the id in plugin.json
	Name       string     `json:"name"`
	Version    string     `json:"version"`
	APIVersion string     `json:"api_version"`
	Nodes      []NodeSpec `json:"nodes"`
}

// NodeKind says how a node takes part in a pipeline.
type NodeKind string

// The kinds of node.
const (
	NodeKindAction  NodeKind = "action"
	NodeKindTrigger NodeKind = "trigger"
	NodeKindTool    NodeKind = "tool"
)

// NodeSpec is all that the editor knows about a node.
type NodeSpec struct {
	// ID is unique within the plugin. Pipelines store it, so never change it.
	ID          string   `json:"id"`
	Kind        NodeKind `json:"kind"`
	Label       string   `json:"label"`
	Description string   `json:"description,omitempty"`
	Icon        string   `json:"icon,omitempty"` // a Lucide icon name
	Color       string   `json:"color,omitempty"`
	// MenuPath places the node in the palette, under its kind. Nil means
	// General; an empty slice means no group at all.
	MenuPath []string `json:"menu_path,omitzero"`
	// DefaultConfig is the config of a newly added node.
	DefaultConfig map[string]any `json:"default_config,omitempty"`
	Fields        []FieldSpec    `json:"fields,omitempty"`
	// Outputs are an action's pins. Its result chooses among them with "matches".
	Outputs     []OutputHandle `json:"outputs,omitempty"`
	OutputHints []OutputHint   `json:"output_hints,omitempty"`
	// Metadata is the author's own. Emerald does not read it.
	Metadata map[string]any `json:"metadata,omitempty"`
}

// FieldType says what a field holds, and so how it is edited.
type FieldType string

// The field types.
const (
	FieldTypeString   FieldType = "string"
	FieldTypeTextarea FieldType = "textarea"
	FieldTypeNumber   FieldType = "number"
	FieldTypeBoolean  FieldType = "boolean"
	FieldTypeSelect   FieldType = "select"
	FieldTypeJSON     FieldType = "json"
)

// FieldSpec describes one config key.
type FieldSpec struct {
	Name        string    `json:"name"`
	Label       string    `json:"label"`
	Description string    `json:"description,omitempty"`
	Type        FieldType `json:"type"`
	Required    bool      `json:"required,omitempty"`
	Placeholder string    `json:"placeholder,omitempty"`
	// TemplateSupported has no effect: every string in a config is rendered.
	TemplateSupported bool          `json:"template_supported,omitempty"`
	Options           []FieldOption `json:"options,omitempty"`
	// The default of the field's type applies where DefaultConfig has none.
	DefaultStringValue string   `json:"default_string_value,omitempty"`
	DefaultBoolValue   *bool    `json:"default_bool_value,omitempty"`
	DefaultNumberValue *float64 `json:"default_number_value,omitempty"`
}

// FieldOption is one choice of a select field.
type FieldOption struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// OutputHandle is an output pin.
type OutputHandle struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	Color string `json:"color,omitempty"`
}

// OutputHint names a part of a node's output as the next node would write it,
// such as input.status_code.
type OutputHint struct {
	Expression  string `json:"expression"`
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}
