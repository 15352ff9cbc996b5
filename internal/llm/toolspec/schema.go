// Package toolspec holds what describes a tool to a model: its name, and the
// schema that its arguments are checked against.
package toolspec

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxCachedSchemas = 256
	maxComplaints    = 10
	schemaURL        = "emerald:///schema"
)

// compiled spares each turn the compiling of the same schemas.
var compiled = struct {
	sync.Mutex
	byText map[string]*Schema
}{byText: map[string]*Schema{}}

// Schema is a compiled JSON Schema.
type Schema struct{ schema *jsonschema.Schema }

// Compile reads a JSON Schema. It may refer to nothing outside itself.
func Compile(schema value.Value) (*Schema, error) {
	compiled.Lock()
	known := compiled.byText[schema.JSON()]
	compiled.Unlock()
	if known != nil {
		return known, nil
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default one reads files
	compiler.UseRegexpEngine(compilePattern)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema.JSON()))
	if err == nil {
		err = compiler.AddResource(schemaURL, document)
	}
	s := &Schema{}
	if err == nil {
		s.schema, err = compiler.Compile(schemaURL)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = complaints(invalid.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	compiled.Lock()
	defer compiled.Unlock()
	if len(compiled.byText) >= maxCachedSchemas {
		clear(compiled.byText)
	}
	compiled.byText[strings.Clone(schema.JSON())] = s
	return s, nil
}

var lookaround = regexp.MustCompile(`\(\?<?[=!]|\\[1-9u]`)

// compilePattern passes over what only JavaScript's patterns can say, so that
// one e-mail pattern does not make a whole tool unusable.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	re, err := regexp.Compile(pattern)
	if err != nil && lookaround.MatchString(pattern) {
		return regexp.MustCompile(""), nil
	}
	return re, err
}

// Check says where a value does not fit.
func (s *Schema) Check(v value.Value) error {
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(v.JSON()))
	if err != nil {
		return err
	}
	return complaints(s.schema.Validate(instance))
}

func complaints(err error) error {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	var lines []string
	var collect func(e *jsonschema.ValidationError)
	collect = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 && len(lines) < maxComplaints {
			lines = append(lines, strings.TrimPrefix(e.Error(), "at '': "))
		}
		for _, cause := range e.Causes {
			collect(cause)
		}
	}
	collect(root)
	return errors.New(strings.Join(lines, "; "))
}

// CheckArguments checks a tool's arguments. Unlike in JSON Schema, a name that
// the schema does not list is refused unless the schema allows others.
func CheckArguments(schema, arguments value.Value) error {
	if schema.Kind() != value.KindObject {
		schema = value.Trusted(`{"properties":{}}`)
	}
	if !schema.Get("properties").IsZero() && schema.Get("additionalProperties").IsZero() && schema.Get("unevaluatedProperties").IsZero() {
		closing := "additionalProperties"
		for _, key := range []string{"allOf", "anyOf", "oneOf", "$ref", "if"} {
			if !schema.Get(key).IsZero() {
				closing = "unevaluatedProperties"
			}
		}
		schema = schema.With(member(closing, value.False))
	}
	s, err := Compile(schema)
	if err != nil {
		return fmt.Errorf("the tool's parameters are %w", err)
	}
	if err := s.Check(arguments); err != nil {
		return fmt.Errorf("the arguments do not fit the tool's parameters: %w", err)
	}
	return nil
}

// Parameter is one argument of a tool, as a form declares it.
type Parameter struct {
	Name, Description string
	// Type is a JSON Schema type, or empty for any value.
	Type     string
	Required bool
	Default  value.Value
}

// Parameters returns the schema of a tool that takes these arguments.
func Parameters(parameters ...Parameter) value.Value {
	var properties value.Builder
	var required []string
	for _, p := range parameters {
		var property []value.Member
		if p.Type != "" {
			property = append(property, text("type", p.Type))
		}
		if p.Description != "" {
			property = append(property, text("description", p.Description))
		}
		if !p.Default.IsZero() {
			property = append(property, member("default", p.Default))
		}
		if p.Required && properties.Get(p.Name).IsZero() {
			required = append(required, p.Name)
		}
		properties.Set(p.Name, value.Object(property...))
	}
	schema := value.Object(text("type", "object"), member("properties", properties.Value()))
	if required != nil {
		return schema.With(member("required", value.Strings(required)))
	}
	return schema
}

func member(name string, v value.Value) value.Member { return value.Member{Name: name, Value: v} }
func text(name, s string) value.Member               { return member(name, value.String(s)) }
