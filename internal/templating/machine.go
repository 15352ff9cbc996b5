package templating

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/vm"

	"github.com/emerald-flow/emerald/internal/value"
)

// The limits of one render.
const (
	maxSteps = 100_000_000
	maxBuilt = 512 << 20
	maxDepth = 1000
)

// What things cost against those limits.
const (
	bytesPerStep = 32
	bytesPerItem = 40
)

var (
	errTooMuchWork = fmt.Errorf("this takes more than %d million steps, the limit for one field", maxSteps/1_000_000)
	errTooLarge    = fmt.Errorf("this builds more than %d MB of data, the limit for one field", maxBuilt>>20)
)

// machine is the state of one render.
//
// Within the VM a datum is nil, a bool, int, float64, string, []any, time.Time
// or time.Duration, or else a value.Value: every object, and whatever would
// lose digits or cost time by being converted.
type machine struct {
	env          Env
	vm           vm.VM
	steps, built int
	// doing names the function or operator that is running, for messages.
	doing  string
	result value.Value
	// unpacked remembers long lists, since an inner loop asks for the same one
	// on each pass of the outer.
	unpacked     [4]unpackedList
	nextUnpacked int
}

type unpackedList struct {
	from  value.Value
	items []any
}

var machines = sync.Pool{New: func() any {
	return &machine{vm: vm.VM{MemoryBudget: maxBuilt / bytesPerItem}}
}}

func (m *machine) release() {
	const small = 4096
	if m.steps > small || m.built > small {
		return // the VM keeps hold of what it has seen
	}
	m.env, m.steps, m.built, m.result = nil, 0, 0, value.Value{}
	machines.Put(m)
}

// fault is a failure inside the VM. It travels as a panic, which is how the VM
// reports its own.
type fault struct{ error }

func fail(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

func must[T any](result T, err error) T {
	if err != nil {
		panic(fault{err})
	}
	return result
}

func (m *machine) run(program *vm.Program) (value.Value, error) {
	_, err := m.vm.Run(program, m)
	if err == nil {
		return m.result, nil
	}
	if f, ok := errors.AsType[fault](err); ok {
		return value.Value{}, f.error
	}
	message := messageOf(err)
	if message == "memory budget exceeded" {
		return value.Value{}, errTooLarge
	}
	return value.Value{}, errors.New(message)
}

func (m *machine) work(steps int) {
	if m.steps += steps; m.steps > maxSteps {
		panic(fault{errTooMuchWork})
	}
}

// reserve counts bytes that are about to be built.
func (m *machine) reserve(bytes int) error {
	if m.built += bytes; m.built > maxBuilt {
		return errTooLarge
	}
	return nil
}

// build is reserve inside the VM, for count things of a size.
func (m *machine) build(count, size int) {
	if size > 0 && count > maxBuilt/size || m.reserve(count*size) != nil {
		panic(fault{errTooLarge})
	}
}

func (m *machine) refuse(wanted string, got any) {
	fail("%s needs %s, not %s", m.doing, wanted, kindOf(got))
}

// datum brings a value into the VM.
func (m *machine) datum(v value.Value) any {
	switch v.Kind() {
	case value.KindNull:
		return nil
	case value.KindBool:
		return v.IsTrue()
	case value.KindNumber:
		if n, ok := v.Int64(); ok && v.JSON() != "-0" {
			return int(n)
		}
	case value.KindString:
		text := v.Text()
		m.work(len(text) / bytesPerStep)
		if len(text)+len(`""`) == len(v.JSON()) {
			return text
		}
		m.build(len(text), 1)
		// Half a surrogate pair has no Go string, so it stays as it came.
		if !strings.ContainsRune(text, utf8.RuneError) {
			return text
		}
	}
	return v
}

// value takes a datum out of the VM.
func (m *machine) value(x any) value.Value {
	switch x := x.(type) {
	case nil:
		return value.Null
	case bool:
		return value.Bool(x)
	case int:
		return value.Int(x)
	case float64:
		return must(value.Float(x))
	case string:
		m.build(len(x), 1)
		return value.String(x)
	case time.Time:
		return value.String(x.Format(time.RFC3339Nano))
	case time.Duration:
		return value.String(x.String())
	case []any:
		return value.Trusted(string(m.appendList(nil, x, 0)))
	}
	return x.(value.Value)
}

func (m *machine) appendList(out []byte, items []any, depth int) []byte {
	checkDepth(depth)
	m.work(len(items))
	m.build(len(items)+1, 2)
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		switch item := item.(type) {
		case []any:
			out = m.appendList(out, item, depth+1)
		case int:
			m.build(1, 8)
			out = strconv.AppendInt(out, int64(item), 10)
		case string:
			out = append(out, m.value(item).JSON()...)
		default:
			text := m.value(item).JSON()
			m.build(len(text), 1)
			out = append(out, text...)
		}
	}
	return append(out, ']')
}

func checkDepth(depth int) {
	if depth > maxDepth {
		fail("lists are nested more than %d deep, which is the limit", maxDepth)
	}
}

// set adds a member to an object that is being built.
func (m *machine) set(object *value.Builder, name string, member value.Value) {
	m.work(1)
	m.build(len(name)+len(member.JSON())+len(`"":,`), 1)
	object.Set(name, member)
}

func asValue(x any, kind value.Kind) (value.Value, bool) {
	v, ok := x.(value.Value)
	return v, ok && v.Kind() == kind
}

func asString(x any) (string, bool) {
	if text, ok := x.(string); ok {
		return text, true
	}
	if v, ok := asValue(x, value.KindString); ok {
		return v.Text(), true
	}
	return "", false
}

func isList(x any) bool {
	_, unpacked := x.([]any)
	_, packed := asValue(x, value.KindArray)
	return unpacked || packed
}

func (m *machine) string(x any) string {
	text, ok := asString(x)
	if !ok {
		m.refuse("a string", x)
	}
	m.work(len(text) / bytesPerStep)
	return text
}

// text gives any datum as it would appear within text.
func (m *machine) text(x any) string {
	text, ok := x.(string)
	if !ok {
		text = m.value(x).Text()
	}
	m.work(len(text) / bytesPerStep)
	return text
}

// key gives a datum as the name of a member.
func (m *machine) key(x any) string {
	if _, object := asValue(x, value.KindObject); object || isList(x) {
		fail("%s cannot be a key", kindOf(x))
	}
	if x == nil {
		return "null"
	}
	return m.text(x)
}

func (m *machine) integer(x any) int {
	n := m.number(x)
	if !n.isFloat {
		return n.int
	}
	if n.float != math.Trunc(n.float) || math.Abs(n.float) > exactFloats {
		fail("%s needs a whole number, not %s", m.doing, m.text(x))
	}
	return int(n.float)
}

// list returns items that the caller must not change.
func (m *machine) list(x any) []any {
	if items, ok := x.([]any); ok {
		m.work(len(items))
		return items
	}
	v, ok := asValue(x, value.KindArray)
	if !ok {
		m.refuse("a list", x)
	}
	count := v.Len()
	m.work(count)
	for _, known := range m.unpacked {
		if known.from == v {
			return known.items
		}
	}
	m.build(count, bytesPerItem)
	items := make([]any, count)
	for i, element := range v.Elements() {
		items[i] = m.datum(element)
	}
	if long := 16; count > long {
		m.unpacked[m.nextUnpacked%len(m.unpacked)] = unpackedList{v, items}
		m.nextUnpacked++
	}
	return items
}

func (m *machine) object(x any) value.Value {
	v, ok := asValue(x, value.KindObject)
	if !ok {
		m.refuse("an object", x)
	}
	return v
}

// conceal hands over all the text in a datum that was computed from a secret.
func (m *machine) conceal(x any) {
	switch x := x.(type) {
	case string:
		if m.build(1, bytesPerItem+len(x)); x != "" {
			m.env.Conceal(x)
		}
	case []any:
		m.build(len(x), bytesPerItem)
		for _, item := range x {
			m.conceal(item)
		}
	case value.Value:
		m.work(len(x.JSON()) / bytesPerStep)
		if kind := x.Kind(); kind == value.KindString || kind == value.KindNumber {
			m.conceal(x.Text())
		}
		for _, element := range x.Elements() {
			m.conceal(element)
		}
		for _, member := range x.Members() {
			m.conceal(member)
		}
	}
}

func kindOf(x any) string {
	switch x := x.(type) {
	case nil:
		return value.KindNull.String()
	case bool:
		return value.KindBool.String()
	case int, float64:
		return value.KindNumber.String()
	case string:
		return value.KindString.String()
	case time.Time:
		return "a date"
	case time.Duration:
		return "a duration"
	case value.Value:
		return x.Kind().String()
	}
	return value.KindArray.String()
}

// quote shows data in a message whole or not at all: masking cannot find a
// secret that was cut.
func quote(text string) string {
	if longest := 100; len(text) > longest {
		return fmt.Sprintf("(a text of %d bytes)", len(text))
	}
	return value.String(text).JSON()
}
