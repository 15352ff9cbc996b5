package nodespec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Typed lets a Go type describe the fields that have it.
type Typed interface {
	DescribeField(*Field)
}

// Fields derives one field from each field of the struct C, in order. It
// panics on a wrong tag, so that a mistake shows at start-up.
//
//	json         the config key
//	label, doc, placeholder, language, default, min, max
//	type         a Type, where the Go type does not say enough
//	options      "a,b", or "a=First,b=Second"; makes the field a Select
//	escape       an Escape
//	lookup       a Lookup
//	showIf       "field=value" or "field=one|other"
//	is           any of required, advanced, secret, literal, nodeKeys, takesNull, takesEmpty
func Fields[C any]() []Field { return fieldsOf(reflect.TypeFor[C]()) }

func fieldsOf(config reflect.Type) []Field {
	fields := make([]Field, config.NumField())
	for i := range fields {
		field, err := derive(config.Field(i))
		if err != nil {
			panic(fmt.Sprintf("nodespec: %s.%s: %v", config, config.Field(i).Name, err))
		}
		fields[i] = field
	}
	return fields
}

func derive(source reflect.StructField) (Field, error) {
	tag := source.Tag.Get
	name, _, _ := strings.Cut(tag("json"), ",")
	if name == "" || !source.IsExported() {
		return Field{}, fmt.Errorf("a config field must be exported and have a json tag")
	}
	f := Field{
		Name: name, Label: cmp.Or(tag("label"), labelOf(name)), Description: tag("doc"),
		Placeholder: tag("placeholder"), Language: tag("language"),
		Escape: Escape(tag("escape")), Lookup: Lookup(tag("lookup")),
	}
	describe(&f, source.Type)
	for option := range strings.FieldsFuncSeq(tag("options"), isComma) {
		value, label, _ := strings.Cut(option, "=")
		f.Type, f.Options = Select, append(f.Options, Option{value, cmp.Or(label, value)})
	}
	f.Type = cmp.Or(Type(tag("type")), f.Type)
	flags := map[string]*bool{
		"required": &f.Required, "advanced": &f.Advanced, "secret": &f.Secret, "literal": &f.Literal, "nodeKeys": &f.NodeKeys,
		"takesNull": &f.TakesNull, "takesEmpty": &f.TakesEmpty,
	}
	for flag := range strings.FieldsFuncSeq(tag("is"), isComma) {
		if flags[flag] == nil {
			return f, fmt.Errorf("unknown flag %q", flag)
		}
		*flags[flag] = true
	}
	f.Literal = f.Literal || f.Type == Code
	if sibling, values, ok := strings.Cut(tag("showIf"), "="); ok {
		f.ShowIf = &Condition{sibling, strings.Split(values, "|")}
	}
	for key, bound := range map[string]**float64{"min": &f.Min, "max": &f.Max} {
		if text := tag(key); text != "" {
			n, err := strconv.ParseFloat(text, 64)
			if err != nil {
				return f, fmt.Errorf("%s: %w", key, err)
			}
			*bound = &n
		}
	}
	if text := tag("default"); text != "" {
		f.Default = json.RawMessage(text)
		if f.Type.IsText() {
			f.Default, _ = json.Marshal(text)
		}
		if err := f.Check(string(f.Default)); err != nil {
			return f, fmt.Errorf("default: %w", err)
		}
	}
	return f, nil
}

func describe(f *Field, t reflect.Type) {
	if typed, ok := reflect.New(t).Interface().(Typed); ok {
		typed.DescribeField(f)
		return
	}
	switch t.Kind() {
	case reflect.Pointer:
		describe(f, t.Elem())
	case reflect.String:
		f.Type = String
	case reflect.Bool:
		f.Type = Boolean
	case reflect.Int, reflect.Int64:
		f.Type = Integer
	case reflect.Float64:
		f.Type = Number
	case reflect.Map:
		f.Type = Object
		if t.Elem().Kind() == reflect.String {
			f.Type = Map
		}
	default:
		f.Type = JSON
		if t.Kind() == reflect.Slice && !decodesItself(t) {
			describeList(f, t.Elem())
		}
	}
}

func describeList(f *Field, item reflect.Type) {
	f.Type = List
	if item.Kind() == reflect.Struct && !decodesItself(item) {
		f.Fields = fieldsOf(item)
		return
	}
	var each Field
	describe(&each, item)
	f.Item = each.Type
}

func decodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

func isComma(r rune) bool { return r == ',' }

// labelOf turns batchSize into "Batch size".
func labelOf(name string) string {
	var label []rune
	for _, r := range name {
		if unicode.IsUpper(r) {
			label = append(label, ' ')
		}
		label = append(label, unicode.ToLower(r))
	}
	return string(slices.Concat([]rune{unicode.ToUpper(label[0])}, label[1:]))
}
