package script

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	maxDepth       = 1000
	maxSafeInteger = 1<<53 - 1
)

// realm is one call's JavaScript world, and the way of exact values in and out of it.
type realm struct {
	*goja.Runtime
	// exact holds the digits behind the Number objects that stand for decimals a float would round.
	exact map[*goja.Object]value.Value
}

func (r *realm) fromJSON(v value.Value) goja.Value {
	switch v.Kind() {
	case value.KindBool:
		return r.ToValue(v.IsTrue())
	case value.KindString:
		return r.ToValue(v.Text())
	case value.KindNumber:
		return r.number(v)
	case value.KindArray:
		var elements []any
		for _, element := range v.Elements() {
			elements = append(elements, r.fromJSON(element))
		}
		return r.NewArray(elements...)
	case value.KindObject:
		object := r.NewObject()
		for name, member := range v.Members() {
			// Defined and not assigned, so that "__proto__" is a key like any other. A new object refuses none.
			_ = object.DefineDataProperty(name, r.fromJSON(member), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
		}
		return object
	default:
		return goja.Null()
	}
}

func (r *realm) number(v value.Value) goja.Value {
	if n, ok := v.Int64(); ok && -maxSafeInteger <= n && n <= maxSafeInteger {
		return r.ToValue(n)
	}
	if !strings.ContainsAny(v.JSON(), ".eE") {
		n, _ := new(big.Int).SetString(v.JSON(), 10)
		return r.ToValue(n)
	}
	f, exact := v.Float64()
	if exact {
		return r.ToValue(f)
	}
	boxed := r.ToValue(f).ToObject(r.Runtime)
	if r.exact == nil {
		r.exact = map[*goja.Object]value.Value{}
	}
	r.exact[boxed] = v
	return boxed
}

// export is JSON.stringify, but for a BigInt, which keeps its digits, and for
// what that would silently turn into null or {}, which is an error.
func (r *realm) export(v goja.Value) (data value.Value, err error) {
	if thrown := r.Try(func() { data, err = r.toJSON(v, "the result", 0) }); thrown != nil {
		return data, thrown
	}
	return data, err
}

func (r *realm) toJSON(v goja.Value, name string, depth int) (value.Value, error) {
	if v == nil || goja.IsUndefined(v) {
		return value.Value{}, nil
	}
	if object, ok := v.(*goja.Object); ok {
		return r.objectToJSON(object, name, depth)
	}
	switch plain := v.Export().(type) {
	case bool:
		return value.Bool(plain), nil
	case string:
		return value.String(plain), nil
	case int64:
		return value.Int(plain), nil
	case *big.Int:
		return value.Trusted(plain.String()), nil
	case float64:
		if number, err := value.Float(plain); err == nil {
			return number, nil
		}
		return value.Value{}, fmt.Errorf("%s is %s, which is not a JSON number", name, v)
	default:
		return value.Null, nil
	}
}

func (r *realm) objectToJSON(object *goja.Object, name string, depth int) (value.Value, error) {
	if digits, ok := r.exact[object]; ok {
		return digits, nil
	}
	if depth > maxDepth {
		return value.Value{}, fmt.Errorf("the result refers to itself, or is nested more than %d deep", maxDepth)
	}
	if toJSON, ok := goja.AssertFunction(object.Get("toJSON")); ok {
		replacement, err := toJSON(object)
		if err != nil {
			return value.Value{}, err
		}
		return r.toJSON(replacement, name, depth+1)
	}
	if object.ClassName() == "Array" {
		var elements []value.Value
		for i := range object.Get("length").ToInteger() {
			element, err := r.toJSON(object.Get(strconv.FormatInt(i, 10)), "an element of "+strings.TrimPrefix(name, "an element of "), depth+1)
			if err != nil {
				return element, err
			}
			elements = append(elements, element)
		}
		return value.Array(elements...), nil
	}
	kind := object.ClassName()
	if tag := object.GetSymbol(goja.SymToStringTag); tag != nil && !goja.IsUndefined(tag) {
		kind = tag.String()
	}
	if kind != "Object" {
		return value.Value{}, fmt.Errorf("%s is of type %s, which JSON cannot hold", name, kind)
	}
	var members []value.Member
	for _, key := range object.Keys() {
		member, err := r.toJSON(object.Get(key), key, depth+1)
		if err != nil {
			return member, err
		}
		if !member.IsZero() {
			members = append(members, value.Member{Name: key, Value: member})
		}
	}
	return value.Object(members...), nil
}
