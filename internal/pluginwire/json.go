package pluginwire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Encode writes a result as JSON.
func Encode(result any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return nil, fmt.Errorf("encode the result: %w", err)
	}
	return out.Bytes(), nil
}

// DecodeInput gives each number as a float64, unless that would change it.
func DecodeInput(text []byte) (map[string]any, error) {
	var input map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&input); err != nil {
		return nil, fmt.Errorf("read the input: %w", err)
	}
	if input == nil {
		return map[string]any{}, nil
	}
	withFloats(input)
	return input, nil
}

func withFloats(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for name, member := range v {
			v[name] = withFloats(member)
		}
	case []any:
		for i, element := range v {
			v[i] = withFloats(element)
		}
	case json.Number:
		// The float is the nearest to the number, so equal digits mean equal value.
		if f, err := v.Float64(); err == nil && digits(string(v)) == digits(strconv.FormatFloat(f, 'e', -1, 64)) {
			return f
		}
	}
	return v
}

// digits returns a number's significant digits.
func digits(number string) string {
	if at := strings.IndexAny(number, "eE"); at >= 0 {
		number = number[:at]
	}
	return strings.Trim(strings.Replace(number, ".", "", 1), "-0")
}
