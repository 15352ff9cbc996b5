// Package nodespec derives a node's form fields, defaults and validation from
// one tagged config struct.
package nodespec

import "encoding/json"

// Type says what a field holds, and so how it is edited and checked.
type Type string

// The field types.
const (
	String     Type = "string"
	Text       Type = "text" // a string of several lines
	Number     Type = "number"
	Integer    Type = "integer"
	Boolean    Type = "boolean"
	Select     Type = "select"
	Duration   Type = "duration"   // such as 1m30s or 2d
	Expression Type = "expression" // written without template delimiters
	Code       Type = "code"       // never templated
	JSON       Type = "json"       // any value
	Object     Type = "object"     // names to any values
	Map        Type = "map"        // names to strings
	List       Type = "list"
)

// Escape is the context that a template's value is written into.
type Escape string

// The escape contexts. A field without one takes values as plain text.
const (
	EscapeURL    Escape = "url"
	EscapeHeader Escape = "header"
	// EscapeBody is JSON, a form, XML or plain text, as the author's own text shows.
	EscapeBody Escape = "body"
	// EscapeJSON is JSON if the author's own text is, and otherwise plain text.
	EscapeJSON Escape = "json"
	EscapeHTML Escape = "html"
	EscapeXML  Escape = "xml"
	// EscapeJSONText is any JSON text, or several values in a row.
	EscapeJSONText Escape = "json-text"
	// EscapeText is no context, for a field that usually has one.
	EscapeText  Escape = "text"
	EscapeShell Escape = "shell"
)

// Lookup is what a form asks the server about a field.
type Lookup string

// The lookups.
const (
	LookupOptions Lookup = "options" // choices
	LookupNotes   Lookup = "notes"   // lines to show under the field
)

// Field describes one config key.
type Field struct {
	Name        string          `json:"name"`
	Label       string          `json:"label"`
	Description string          `json:"description,omitempty"`
	Placeholder string          `json:"placeholder,omitempty"`
	Type        Type            `json:"type" enum:"string,text,number,integer,boolean,select,duration,expression,code,json,object,map,list"`
	Language    string          `json:"language,omitempty"`
	Required    bool            `json:"required,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	Options     []Option        `json:"options,omitempty"`
	Min         *float64        `json:"min,omitempty"`
	Max         *float64        `json:"max,omitempty"`
	Advanced    bool            `json:"advanced,omitempty"`
	// Secret fields hold credentials, so the form offers the stored secrets.
	Secret bool `json:"secret,omitempty"`
	// Literal fields take no templates.
	Literal bool `json:"literal,omitempty"`
	// NodeKeys marks an object whose names are node ids, which follow a rename.
	NodeKeys bool `json:"node_keys,omitempty"`
	// TakesNull and TakesEmpty make null and "" values of their own, where they would mean "not set".
	TakesNull  bool `json:"-"`
	TakesEmpty bool `json:"-"`
	// Deferred expressions are evaluated by the node, such as once per item.
	Deferred bool       `json:"-"`
	Escape   Escape     `json:"escape,omitempty"`
	Lookup   Lookup     `json:"lookup,omitempty" enum:"options,notes"`
	ShowIf   *Condition `json:"show_if,omitempty"`
	// Fields describes the items of a list of objects, Item those of any other list.
	Fields []Field `json:"fields,omitempty"`
	Item   Type    `json:"item,omitempty"`
}

// Option is one choice of a field.
type Option struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// Condition makes a field apply only while a sibling has one of some values.
type Condition struct {
	Field  string   `json:"field"`
	Values []string `json:"values"`
}

// IsText reports whether the type's values are always strings.
func (t Type) IsText() bool {
	return t == String || t == Text || t == Select || t == Duration || t == Code
}
