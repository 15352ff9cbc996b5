// Package visual holds the nodes that are only drawn: groups and notes.
package visual

import "github.com/emerald-flow/emerald/internal/catalog"

type groupConfig struct {
	Color  string  `json:"color" default:"#64748b" is:"literal"`
	Width  float64 `json:"width" default:"480" is:"literal"`
	Height float64 `json:"height" default:"280" is:"literal"`
}

type noteConfig struct {
	Text   string  `json:"text" type:"code" language:"markdown"`
	Color  string  `json:"color" default:"#eab308" is:"literal"`
	Width  float64 `json:"width" default:"260" is:"literal"`
	Height float64 `json:"height" default:"160" is:"literal"`
}

// Nodes returns the package's nodes.
func Nodes() []*catalog.Node {
	return []*catalog.Node{
		catalog.Define[groupConfig](catalog.Node{Spec: catalog.Spec{
			Type: "visual:group", Label: "Group", Icon: "group", Color: "#64748b", Shape: "group",
			Description: "A frame that moves the nodes inside it together.",
		}}, nil),
		catalog.Define[noteConfig](catalog.Node{Spec: catalog.Spec{
			Type: "visual:note", Label: "Note", Icon: "sticky-note", Color: "#eab308", Shape: "note",
			Description: "A note on the canvas, in Markdown.",
		}}, nil),
	}
}
