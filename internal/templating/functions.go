package templating

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// Function describes a function that expressions may call.
type Function struct {
	Name        string `json:"name"`
	Signature   string `json:"signature"`
	Description string `json:"description"`
}

// flow says what a function's result has of a secret among its arguments.
type flow uint8

const (
	computes flow = iota // new text made from it, which must be concealed
	moves                // the secret as it was
	measures             // nothing
)

type function struct {
	Function
	flow         flow
	fewest, most int
	// patternAt is the position of a regular expression among the arguments.
	patternAt int
	run       func(m *machine, args []any) any
}

// define reads a function's name and arguments from its signature, where ?
// marks an optional one and … any number. A method's name starts with a dot.
func define(signature, description string, flow flow, run func(m *machine, args []any) any) *function {
	name, parameters, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
	f := &function{Function: Function{name, signature, description}, flow: flow, run: run}
	if _, method, ok := strings.Cut(name, "."); ok {
		f.Name, f.fewest, f.most = "."+method, 1, 1
	}
	for i, parameter := range strings.FieldsFunc(parameters, func(r rune) bool { return r == ',' || r == ' ' }) {
		if f.most++; !strings.HasSuffix(parameter, "?") {
			f.fewest++
		}
		if strings.HasSuffix(parameter, "…") {
			f.most = math.MaxInt
		}
		if parameter == "pattern" {
			f.patternAt = i
		}
	}
	return f
}

var functions = func() map[string]*function {
	byName := map[string]*function{}
	for _, f := range slices.Concat(textFunctions, encodingFunctions, numberFunctions, listFunctions, dateFunctions, dateMethods) {
		byName[f.Name] = f
	}
	return byName
}()

// Functions lists the functions by name.
func Functions() []Function {
	list := []Function{{"raw", "raw(value)", "The value without the field's escaping. It must be the whole template."}}
	for name, f := range loops {
		list = append(list, Function{name, f.signature, f.description})
	}
	for f := range maps.Values(functions) {
		if f.Name[0] != '.' {
			list = append(list, f.Function)
		}
	}
	slices.SortFunc(list, func(a, b Function) int { return strings.Compare(a.Name, b.Name) })
	return list
}

func suggestFunction(name string) string {
	var names []string
	for _, f := range Functions() {
		names = append(names, f.Name)
	}
	if near := closest(name, names); near != "" {
		return "; did you mean " + near + "?"
	}
	return ""
}
