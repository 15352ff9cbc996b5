package toolspec

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
)

// maxInlinedBytes stops references that refer to each other many times from growing without bound.
const maxInlinedBytes = 256 << 10

// Portable rewrites the schema of an object so that providers accept it:
// references are written out, and the root is a plain object. If plain is set,
// additionalProperties goes too, which Gemini refuses. The result may allow
// more than the schema does, so values are checked against the schema itself.
func Portable(schema value.Value, plain bool) value.Value {
	in := inliner{root: schema, plain: plain}
	var root, properties value.Builder
	var required []value.Value
	var lift func(schema value.Value, binding bool)
	lift = func(schema value.Value, binding bool) {
		for name, property := range schema.Get("properties").Members() {
			properties.Set(name, cmp.Or(properties.Get(name), property))
		}
		for _, name := range schema.Get("required").Elements() {
			if binding && !slices.ContainsFunc(required, func(other value.Value) bool { return value.Equal(name, other) }) {
				required = append(required, name)
			}
		}
		for _, key := range combinators {
			for _, part := range schema.Get(key).Elements() {
				lift(part, binding && key == "allOf")
			}
		}
	}
	schema = in.schema(schema)
	lift(schema, true)
	for key, v := range schema.Members() {
		if !slices.Contains(combinators, key) && key != "not" && key != "enum" && key != "required" {
			root.Set(key, v)
		}
	}
	root.Set("type", value.String("object"))
	root.Set("properties", properties.Value())
	if required != nil {
		root.Set("required", value.Array(required...))
	}
	return root.Value()
}

var combinators = []string{"allOf", "anyOf", "oneOf"}

type inliner struct {
	root    value.Value
	plain   bool
	open    []string
	inlined int
}

func (in *inliner) schema(schema value.Value) value.Value {
	if schema.Kind() == value.KindArray {
		schemas := schema.List()
		for i := range schemas {
			schemas[i] = in.schema(schemas[i])
		}
		return value.Array(schemas...)
	}
	var b value.Builder
	if ref := schema.Get("$ref"); ref.Kind() == value.KindString {
		for key, v := range in.follow(ref.Text()).Members() {
			b.Set(key, v)
		}
	}
	for key, v := range schema.Members() {
		switch key {
		case "properties", "patternProperties", "dependentSchemas":
			var named value.Builder
			for name, each := range v.Members() {
				named.Set(name, in.schema(each))
			}
			b.Set(key, named.Value())
		case "additionalProperties", "unevaluatedProperties":
			if v.Kind() == value.KindObject {
				v = in.schema(v)
			}
			if !in.plain {
				b.Set(key, v)
			}
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			b.Set(key, in.schema(v))
		default:
			if !strings.HasPrefix(key, "$") && key != "definitions" {
				b.Set(key, v)
			}
		}
	}
	if b.Get("type").Text() == "array" && b.Get("items").IsZero() {
		b.Set("items", value.EmptyObject) // OpenAI refuses a list without
	}
	return b.Value()
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// follow writes out what a reference within the schema names. Where that would never end, only its type is kept.
func (in *inliner) follow(ref string) value.Value {
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return value.EmptyObject
	}
	target := in.root
	for _, part := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(part); err == nil && target.Kind() == value.KindArray {
			target = target.At(i)
		} else {
			target = target.Get(pointerEscapes.Replace(part))
		}
	}
	if in.inlined += len(target.JSON()); in.inlined > maxInlinedBytes || slices.Contains(in.open, ref) {
		if kind := target.Get("type"); !kind.IsZero() {
			return in.schema(value.Object(member("type", kind)))
		}
		return value.EmptyObject
	}
	in.open = append(in.open, ref)
	defer func() { in.open = in.open[:len(in.open)-1] }()
	return in.schema(target)
}
