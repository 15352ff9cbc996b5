package mcpclient

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// maxIndirection ends references that go round in a circle.
const maxIndirection = 16

var fieldTypes = map[string]nodespec.Type{
	"string": nodespec.String, "number": nodespec.Number, "integer": nodespec.Integer,
	"boolean": nodespec.Boolean, "array": nodespec.List, "object": nodespec.Object,
}

func fieldsOf(root, parameters value.Value) []nodespec.Field {
	required := map[string]bool{}
	for _, name := range parameters.Get("required").Elements() {
		required[name.Text()] = true
	}
	fields := []nodespec.Field{}
	for name, property := range parameters.Get("properties").Members() {
		schema, nullable := simplify(root, property)
		field := nodespec.Field{
			Name: name, Label: cmp.Or(property.Get("title").Text(), name), Description: schema.Get("description").Text(),
			Type: typeOf(schema), Required: required[name] && !nullable, Min: bound(schema.Get("minimum")), Max: bound(schema.Get("maximum")),
		}
		// The server fills in its own defaults, so the form only shows them.
		if preset := schema.Get("default"); preset.Kind() != value.KindNull && !required[name] {
			field.Default = []byte(preset.JSON())
		}
		if field.Options = optionsOf(schema); field.Options != nil {
			field.Type = nodespec.Select
		}
		if field.Type == nodespec.List {
			item, nullable := simplify(root, schema.Get("items"))
			if field.Item = typeOf(item); nullable || slices.Contains([]nodespec.Type{nodespec.List, nodespec.Object, nodespec.JSON}, field.Item) {
				field.Type, field.Item = nodespec.JSON, ""
			}
		}
		fields = append(fields, driver.InferContext(field))
	}
	return fields
}

func typeOf(schema value.Value) nodespec.Type {
	return cmp.Or(fieldTypes[schema.Get("type").Text()], nodespec.JSON)
}

func optionsOf(schema value.Value) []nodespec.Option {
	var options []nodespec.Option
	for _, choice := range schema.Get("enum").Elements() {
		if choice.Kind() == value.KindString {
			options = append(options, nodespec.Option{Value: choice.Text(), Label: choice.Text()})
		} else if choice.Kind() != value.KindNull {
			return nil
		}
	}
	return options
}

func bound(limit value.Value) *float64 {
	if number, exact := limit.Float64(); exact {
		return &number
	}
	return nil
}

// simplify follows local references, and takes "this or null" for "this".
func simplify(root, schema value.Value) (_ value.Value, nullable bool) {
	for range maxIndirection {
		keyword, inner := "$ref", lookUp(root, schema.Get("$ref").Text())
		for _, other := range []string{"allOf", "anyOf", "oneOf", "type"} {
			all := schema.Get(other).List()
			rest := slices.DeleteFunc(slices.Clone(all), func(v value.Value) bool { return v.Text() == "null" || v.Get("type").Text() == "null" })
			nullable = nullable || len(rest) < len(all)
			if inner.IsZero() && len(rest) == 1 {
				if keyword, inner = other, rest[0]; other == "type" {
					inner = value.Object(value.Member{Name: other, Value: inner})
				}
			}
		}
		if inner.Kind() != value.KindObject {
			break
		}
		schema = value.Merge(inner, without(schema, func(key string) bool { return key == keyword }))
	}
	return schema, nullable
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func lookUp(root value.Value, reference string) value.Value {
	pointer, local := strings.CutPrefix(reference, "#/")
	if !local {
		return value.Value{}
	}
	for key := range strings.SplitSeq(pointer, "/") {
		root = root.Get(pointerEscapes.Replace(key))
	}
	return root
}

func without(object value.Value, drop func(key string) bool) value.Value {
	var members []value.Member
	for key, member := range object.Members() {
		if !drop(key) {
			members = append(members, value.Member{Name: key, Value: member})
		}
	}
	return value.Object(members...)
}

func withoutParameters(parameters, config value.Value) value.Value {
	isSet := func(name string) bool { return !config.Get(name).IsZero() }
	parameters = parameters.With(value.Member{Name: "properties", Value: without(parameters.Get("properties"), isSet)})
	required := slices.DeleteFunc(parameters.Get("required").List(), func(name value.Value) bool { return isSet(name.Text()) })
	if len(required) == 0 {
		return without(parameters, func(key string) bool { return key == "required" })
	}
	return parameters.With(value.Member{Name: "required", Value: value.Array(required...)})
}

// takesOtherKeys reports whether a schema may have parameters beyond its properties.
func takesOtherKeys(parameters value.Value) bool {
	if parameters.Get("properties").IsZero() {
		return parameters.Get("additionalProperties").JSON() != "false"
	}
	return slices.ContainsFunc([]string{"additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "then", "$ref"}, func(keyword string) bool {
		v := parameters.Get(keyword)
		return !v.IsZero() && v.JSON() != "false"
	})
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func hintsOf(outputSchema value.Value) []catalog.Hint {
	hints := []catalog.Hint{
		{Expression: "input.text", Label: "Text", Description: "The text parts, one after another"},
		{Expression: "input.content", Label: "Content", Description: "Every part, with files for those that are binary"},
		{Expression: "input.structured", Label: "Structured", Description: "The structured result, or null"},
	}
	for name, property := range outputSchema.Get("properties").Members() {
		if identifier.MatchString(name) {
			hints = append(hints, catalog.Hint{Expression: "input.structured." + name, Label: name, Description: property.Get("description").Text()})
		}
	}
	return hints
}
