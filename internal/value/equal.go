package value

import (
	"slices"
	"strconv"
)

// Equal reports whether two values mean the same: member order, escapes and
// the spelling of numbers do not matter.
func Equal(a, b Value) bool {
	return a.JSON() == b.JSON() || a.Kind() == b.Kind() && a.Key() == b.Key()
}

// Key returns text that is the same for exactly those values that are Equal.
func (v Value) Key() string { return string(v.appendKey(nil)) }

func (v Value) appendKey(key []byte) []byte {
	switch v.Kind() {
	case KindNumber:
		d := parseDecimal(v.raw)
		key = append(append(key, "-0+"[d.sign+1]), d.digits...)
		return append(strconv.AppendInt(append(key, 'e'), d.exponent, 10), ';')
	case KindString:
		return appendSized(key, v.Text())
	case KindArray:
		key = append(key, '[')
		for _, element := range v.Elements() {
			key = element.appendKey(key)
		}
		return append(key, ']')
	case KindObject:
		names := v.Names()
		slices.Sort(names)
		key = append(key, '{')
		for _, name := range names {
			key = v.Get(name).appendKey(appendSized(key, name))
		}
		return append(key, '}')
	default:
		return append(key, v.JSON()...)
	}
}

func appendSized(key []byte, text string) []byte {
	key = strconv.AppendInt(append(key, '"'), int64(len(text)), 10)
	return append(append(key, ':'), text...)
}
