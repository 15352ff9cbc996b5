package nodespec

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Validate checks a config as it was written, in which a template may stand for any value.
func Validate(fields []Field, config json.RawMessage) error {
	_, err := complete(fields, config, true)
	return err
}

// Decode checks a rendered config, and fills the struct that the fields were derived from, defaults too.
func Decode[C any](fields []Field, config json.RawMessage) (decoded C, err error) {
	values, err := complete(fields, config, false)
	if err == nil {
		config, err = json.Marshal(values)
	}
	if err == nil {
		err = json.Unmarshal(config, &decoded)
	}
	return decoded, err
}

func complete(fields []Field, config json.RawMessage, written bool) (map[string]json.RawMessage, error) {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(config, &given); err != nil && len(config) > 0 {
		return nil, fmt.Errorf("the config must be an object: %w", err)
	}
	values := map[string]json.RawMessage{}
	for _, f := range fields {
		if v := given[f.Name]; v != nil && string(v) != "null" {
			values[f.Name] = v
		} else if f.Default != nil {
			values[f.Name] = f.Default
		}
	}
	var problems []error
	for _, f := range fields {
		var text string
		v := values[f.Name]
		isText := json.Unmarshal(v, &text) == nil
		switch {
		case f.ShowIf != nil && !slices.Contains(f.ShowIf.Values, strings.Trim(string(values[f.ShowIf.Field]), `"`)):
			delete(values, f.Name)
		case f.Required && (v == nil || isText && text == ""):
			problems = append(problems, fmt.Errorf("%s is required", f.Name))
		case v == nil || written && (strings.Contains(text, "{{") || strings.Contains(text, "<<")):
		default:
			if err := f.Check(string(v)); err != nil {
				problems = append(problems, fmt.Errorf("%s %w", f.Name, err))
			}
		}
	}
	return values, errors.Join(problems...)
}
