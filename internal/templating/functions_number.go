package templating

import (
	"math"
	"math/big"
	"regexp"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/value"
)

var numberFunctions = []*function{
	define("int(value)", "A number, or text that holds one, without its fraction.", moves,
		func(m *machine, args []any) any { return m.round(m.numeric(args[0]), 0, towardZero) }),
	define("float(value)", "A number, or text that holds one, as a float.", moves,
		func(m *machine, args []any) any { return m.number(m.numeric(args[0])).asFloat() }),
	define("round(number, digits?)", "The nearest number with so many decimals; halves go away from zero.", moves,
		func(m *machine, args []any) any {
			digits := 0
			if len(args) > 1 {
				digits = m.count(args[1])
			}
			return m.round(args[0], digits, toNearest)
		}),
	define("floor(number)", "The next integer down.", moves, func(m *machine, args []any) any { return m.round(args[0], 0, down) }),
	define("ceil(number)", "The next integer up.", moves, func(m *machine, args []any) any { return m.round(args[0], 0, up) }),
	define("abs(number)", "The number without its sign.", moves,
		func(m *machine, args []any) any {
			if d, ok := args[0].(time.Duration); ok {
				return d.Abs()
			}
			if n := m.number(args[0]); n.int < 0 || n.float < 0 {
				return subtract(number{}, n)
			}
			return args[0]
		}),
	define("log2(number)", "The logarithm to base 2.", moves,
		func(m *machine, args []any) any { return finite(math.Log2(m.number(args[0]).asFloat())) }),
	define("min(values…)", "The least of the values, or of the items of a list.", moves, extreme(-1)),
	define("max(values…)", "The greatest of the values, or of the items of a list.", moves, extreme(1)),
	define("mean(numbers…)", "The average of the numbers, or of a list.", moves,
		func(m *machine, args []any) any { return m.mean(m.atLeastOne(args)) }),
	define("median(numbers…)", "The middle of the numbers, or of a list.", moves,
		func(m *machine, args []any) any {
			items := m.atLeastOne(args)
			return m.mean(m.sort(items, items, nil)[(len(items)-1)/2 : len(items)/2+1])
		}),
	define("bitand(a, b)", "The bits set in both integers.", moves, onBits(func(a, b int) int { return a & b })),
	define("bitor(a, b)", "The bits set in either integer.", moves, onBits(func(a, b int) int { return a | b })),
	define("bitxor(a, b)", "The bits set in just one integer.", moves, onBits(func(a, b int) int { return a ^ b })),
	define("bitnand(a, b)", "The bits set in a and not in b.", moves, onBits(func(a, b int) int { return a &^ b })),
	define("bitnot(a)", "The integer with every bit flipped.", moves, func(m *machine, args []any) any { return ^m.integer(args[0]) }),
	define("bitshl(a, places)", "The integer shifted left.", moves,
		func(m *machine, args []any) any {
			a, places := m.integer(args[0]), m.count(args[1])
			if a<<places>>places != a {
				overflow(a, "shifted left by", places)
			}
			return a << places
		}),
	define("bitshr(a, places)", "The integer shifted right, with its sign.", moves,
		func(m *machine, args []any) any { return m.integer(args[0]) >> m.count(args[1]) }),
	define("bitushr(a, places)", "The integer shifted right, with zeros coming in.", moves,
		func(m *machine, args []any) any { return int(uint(m.integer(args[0])) >> m.count(args[1])) }),
}

func onBits(combine func(a, b int) int) func(*machine, []any) any {
	return func(m *machine, args []any) any { return combine(m.integer(args[0]), m.integer(args[1])) }
}

var numberText = regexp.MustCompile(`^(?:\+|(-))?0*(\d+(?:\.\d+)?|\.\d+)([eE][+-]?\d+)?$`)

// ParseNumber reads a decimal number as people write it, such as "+007.50".
func ParseNumber(text string) (value.Value, bool) {
	match := numberText.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return value.Value{}, false
	}
	if match[2][0] == '.' {
		match[2] = "0" + match[2]
	}
	return value.Trusted(match[1] + match[2] + match[3]), true
}

func (m *machine) numeric(x any) any {
	text, ok := asString(x)
	if !ok {
		return x
	}
	m.work(len(text))
	v, ok := ParseNumber(text)
	if !ok {
		fail("%s cannot read %s as a number", m.doing, quote(text))
	}
	return m.datum(v)
}

// rounding says whether to step away from zero, given a number's sign and how
// its dropped part compares with a half.
type rounding func(sign, againstHalf int) bool

func towardZero(int, int) bool          { return false }
func down(sign, _ int) bool             { return sign < 0 }
func up(sign, _ int) bool               { return sign > 0 }
func toNearest(_, againstHalf int) bool { return againstHalf >= 0 }

// round works on the decimal digits, so round(1.005, 2) is 1.01.
func (m *machine) round(x any, digits int, away rounding) any {
	const mostDigits, longestNumber = 30, 400
	if _, ok := x.(int); ok {
		return x
	}
	if !isNumber(x) {
		m.refuse("a number", x)
	}
	if digits > mostDigits {
		fail("%s keeps at most %d decimals", m.doing, mostDigits)
	}
	text, size := m.value(x).JSON(), math.Abs(nearest(x))
	if size > 2*math.MaxInt64 || len(text) > longestNumber {
		fail("%s is too large for arithmetic, which uses 64 bits", quote(text))
	}
	if size < 1e-300 { // spares a vast denominator
		text = [...]string{"-1e-300", "0", "1e-300"}[m.compareNumbers(x, 0)+1]
	}
	m.work(16)
	exact, _ := new(big.Rat).SetString(text)
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
	kept, dropped := new(big.Int).QuoRem(new(big.Int).Mul(exact.Num(), scale), exact.Denom(), new(big.Int))
	if dropped.Sign() != 0 && away(exact.Sign(), dropped.Lsh(dropped, 1).CmpAbs(exact.Denom())) {
		kept.Add(kept, big.NewInt(int64(exact.Sign())))
	}
	if !exact.SetFrac(kept, scale).IsInt() {
		return value.Trusted(strings.TrimRight(exact.FloatString(digits), "0"))
	}
	if !exact.Num().IsInt64() {
		fail("%s overflows a 64-bit integer", text)
	}
	return int(exact.Num().Int64())
}

func (m *machine) atLeastOne(args []any) []any {
	items := m.flatten(nil, args, 0)
	if len(items) == 0 {
		fail("%s needs at least one value, and the list is empty", m.doing)
	}
	return items
}

func extreme(direction int) func(*machine, []any) any {
	return func(m *machine, args []any) any {
		items := m.atLeastOne(args)
		best := items[0]
		for _, item := range items {
			if m.compare(item, best)*direction > 0 {
				best = item
			}
		}
		return best
	}
}

func (m *machine) sum(items []any) any {
	var total any = 0
	for _, item := range items {
		total = add(m.number(total), m.number(item))
	}
	return total
}

func (m *machine) mean(items []any) any {
	return divide(m.number(m.sum(items)), number{int: len(items)})
}
