package templating

import (
	"cmp"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/value"
)

// operator is a binary operator that evaluates both of its sides.
type operator struct {
	apply func(m *machine, a, b any) any
	// test is set in place of apply where the result is true or false.
	test func(m *machine, a, b any) bool
}

var operators = map[string]operator{
	"+":          {apply: plus},
	"-":          {apply: minus},
	"*":          {apply: times},
	"/":          arithmetic(divide),
	"%":          arithmetic(remainder),
	"**":         arithmetic(power),
	"^":          arithmetic(power),
	"..":         {apply: span},
	"==":         {test: (*machine).equal},
	"!=":         {test: func(m *machine, a, b any) bool { return !m.equal(a, b) }},
	"<":          {test: func(m *machine, a, b any) bool { return m.compare(a, b) < 0 }},
	"<=":         {test: func(m *machine, a, b any) bool { return m.compare(a, b) <= 0 }},
	">":          {test: func(m *machine, a, b any) bool { return m.compare(a, b) > 0 }},
	">=":         {test: func(m *machine, a, b any) bool { return m.compare(a, b) >= 0 }},
	"in":         {test: (*machine).isIn},
	"contains":   {test: contains},
	"startsWith": {test: textTest(strings.HasPrefix)},
	"endsWith":   {test: textTest(strings.HasSuffix)},
	"matches": {test: func(m *machine, a, b any) bool {
		if a == nil {
			return false
		}
		text := m.string(a)
		return m.pattern(b, text).MatchString(text)
	}},
}

func arithmetic(apply func(a, b number) any) operator {
	return operator{apply: func(m *machine, a, b any) any { return apply(m.number(a), m.number(b)) }}
}

func plus(m *machine, a, b any) any {
	if isNumber(a) && isNumber(b) {
		return add(m.number(a), m.number(b))
	}
	if _, ok := a.(time.Duration); ok {
		a, b = b, a
	}
	if d, ok := b.(time.Duration); ok {
		if other, ok := a.(time.Duration); ok {
			return time.Duration(addInts(int(other), int(d)))
		}
		return checkYear(m.date(a).Add(d))
	}
	x, leftIsText := asString(a)
	y, rightIsText := asString(b)
	if !leftIsText || !rightIsText {
		fail("cannot add %s and %s; convert one with string(), int() or float()", kindOf(a), kindOf(b))
	}
	m.build(len(x)+len(y), 1)
	return x + y
}

func minus(m *machine, a, b any) any {
	if d, ok := b.(time.Duration); ok {
		return plus(m, a, time.Duration(subtractInts(0, int(d))))
	}
	if isDate(a) || isDate(b) {
		end, start := m.date(a), m.date(b)
		d := end.Sub(start)
		if !start.Add(d).Equal(end) {
			fail("the dates are more than 292 years apart, which is the longest duration")
		}
		return d
	}
	return subtract(m.number(a), m.number(b))
}

func times(m *machine, a, b any) any {
	if _, ok := b.(time.Duration); ok {
		a, b = b, a
	}
	if d, ok := a.(time.Duration); ok {
		if n := m.number(b); n.isFloat {
			return time.Duration(m.integer(m.round(finite(float64(d)*n.float), 0, toNearest)))
		}
		return time.Duration(multiplyInts(int(d), m.integer(b)))
	}
	return multiply(m.number(a), m.number(b))
}

func span(m *machine, a, b any) any {
	first, last := m.integer(a), m.integer(b)
	if last < first {
		return []any{}
	}
	count := int(min(uint(last-first), maxBuilt)) + 1
	m.build(count, bytesPerItem)
	items := make([]any, count)
	for i := range items {
		items[i] = first + i
	}
	return items
}

func (m *machine) equal(a, b any) bool {
	x, leftIsText := a.(string)
	y, rightIsText := b.(string)
	switch {
	case leftIsText && rightIsText:
		m.work(min(len(x), len(y)) / bytesPerStep)
		return x == y
	case isNumber(a) && isNumber(b):
		return m.compareNumbers(a, b) == 0
	case isDate(a) && (rightIsText || isDate(b)) || leftIsText && isDate(b):
		return m.date(a).Equal(m.date(b))
	case kindOf(a) != kindOf(b):
		return false
	}
	left, right := m.value(a), m.value(b)
	m.work((len(left.JSON()) + len(right.JSON())) / 4)
	return value.Equal(left, right)
}

func (m *machine) compare(a, b any) int {
	if isNumber(a) && isNumber(b) {
		return m.compareNumbers(a, b)
	}
	if isDate(a) || isDate(b) {
		return m.date(a).Compare(m.date(b))
	}
	if x, ok := asString(a); ok {
		if y, ok := asString(b); ok {
			m.work(min(len(x), len(y)) / bytesPerStep)
			return strings.Compare(x, y)
		}
	}
	x, leftIsSpan := a.(time.Duration)
	y, rightIsSpan := b.(time.Duration)
	if !leftIsSpan || !rightIsSpan {
		fail("cannot compare %s with %s", kindOf(a), kindOf(b))
	}
	return cmp.Compare(x, y)
}

func (m *machine) isIn(wanted, within any) bool {
	if object, ok := asValue(within, value.KindObject); ok {
		return !object.Get(m.key(wanted)).IsZero()
	}
	if within == nil {
		return false
	}
	if !isList(within) {
		m.refuse("a list or an object on its right", within)
	}
	return slices.ContainsFunc(m.list(within), func(item any) bool { return m.equal(wanted, item) })
}

func contains(m *machine, a, b any) bool {
	if isList(a) {
		return m.isIn(b, a)
	}
	return a != nil && strings.Contains(m.string(a), m.string(b))
}

func textTest(test func(text, part string) bool) func(*machine, any, any) bool {
	return func(m *machine, a, b any) bool { return a != nil && test(m.string(a), m.string(b)) }
}

// pattern is a regular expression. A literal one is compiled with the template.
type pattern struct {
	*regexp.Regexp
	// size is the length of its program, which bounds the work for each byte.
	size int
}

func compilePattern(source string) (pattern, error) {
	parsed, err := syntax.Parse(source, syntax.Perl)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		// The library's message quotes a piece of the pattern, which may be a piece of a secret.
		return pattern{}, errors.New(quote(source) + " is not a regular expression: " + invalid.Code.String())
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return pattern{}, err
	}
	compiled, err := regexp.Compile(source)
	return pattern{compiled, len(program.Inst)}, err
}

// pattern returns a regular expression, and counts the work of running it on text.
func (m *machine) pattern(x any, text string) pattern {
	p, ok := x.(pattern)
	if !ok {
		p = must(compilePattern(m.string(x)))
		m.work(p.size * 16)
	}
	m.work(len(text) * (p.size + 16) / 16)
	return p
}
