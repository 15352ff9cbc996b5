package pipeline

import (
	"time"

	"github.com/emerald-flow/emerald/internal/value"
)

// Data is a templating.Env for rendering outside a run: a trigger's config, or a preview.
type Data struct {
	In, Fired value.Value
	Outputs   map[string]value.Value
	// Each and Index are a loop's item and its index.
	Each  value.Value
	Index int
	// Identity is the root `run`.
	Identity value.Value
	Lookup   func(secret string) (string, bool)
	// Concealed collects the secret values that rendering has touched.
	Concealed []string
}

func (d *Data) Input() value.Value             { return d.In }
func (d *Data) Trigger() value.Value           { return d.Fired }
func (d *Data) Output(node string) value.Value { return d.Outputs[node] }
func (d *Data) Item() (value.Value, int)       { return d.Each, d.Index }
func (d *Data) Args() value.Value              { return value.Value{} }
func (d *Data) Run() value.Value               { return d.Identity }
func (d *Data) Now() time.Time                 { return time.Now() }
func (d *Data) Conceal(text string)            { d.Concealed = append(d.Concealed, text) }

func (d *Data) CallbackURL(node string) (string, error) {
	return "(the link that answers " + node + ")", nil
}

func (d *Data) Secret(name string) (string, bool) {
	secret, ok := d.Lookup(name)
	if ok {
		d.Conceal(secret)
	}
	return secret, ok
}
