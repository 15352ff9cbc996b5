package templating

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
)

// exactFloats is the size up to which a float64 holds every integer.
const exactFloats = 1 << 53

// number is an operand of arithmetic.
type number struct {
	int     int
	float   float64
	isFloat bool
}

func isNumber(x any) bool {
	switch x := x.(type) {
	case int, float64:
		return true
	case value.Value:
		return x.Kind() == value.KindNumber
	}
	return false
}

func (m *machine) number(x any) number {
	switch x := x.(type) {
	case int:
		return number{int: x}
	case float64:
		return number{float: x, isFloat: true}
	}
	v, ok := asValue(x, value.KindNumber)
	if !ok {
		m.refuse("a number", x)
	}
	m.work(len(v.JSON()) / bytesPerStep)
	f, exact := v.Float64()
	if !strings.ContainsAny(v.JSON(), ".eE") && f != 0 || math.IsInf(f, 0) {
		fail("%s is too large for arithmetic, which uses 64 bits", quote(v.JSON()))
	}
	if !exact && math.Abs(f) >= exactFloats {
		fail("%s would be rounded as a float", quote(v.JSON()))
	}
	return number{float: f, isFloat: true}
}

func (n number) asFloat() float64 {
	if n.isFloat {
		return n.float
	}
	f := float64(n.int)
	if math.Abs(f) >= exactFloats {
		if _, exact := value.Int(n.int).Float64(); !exact {
			fail("%d would be rounded as a float", n.int)
		}
	}
	return f
}

func finite(f float64) float64 {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		fail("the result is not a finite number")
	}
	return f + 0 // no negative zero
}

func overflow(a int, operator string, b int) {
	fail("%d %s %d overflows a 64-bit integer", a, operator, b)
}

func addInts(a, b int) int {
	sum := a + b
	if (sum > a) != (b > 0) {
		overflow(a, "+", b)
	}
	return sum
}

func subtractInts(a, b int) int {
	difference := a - b
	if (difference < a) != (b > 0) {
		overflow(a, "-", b)
	}
	return difference
}

func multiplyInts(a, b int) int {
	product, ok := checkedProduct(a, b)
	if !ok {
		overflow(a, "*", b)
	}
	return product
}

func checkedProduct(a, b int) (int, bool) {
	product := a * b
	return product, a == 0 || product/a == b && (a != -1 || b != math.MinInt)
}

func add(a, b number) any {
	if a.isFloat || b.isFloat {
		return finite(a.asFloat() + b.asFloat())
	}
	return addInts(a.int, b.int)
}

func subtract(a, b number) any {
	if a.isFloat || b.isFloat {
		return finite(a.asFloat() - b.asFloat())
	}
	return subtractInts(a.int, b.int)
}

func multiply(a, b number) any {
	if a.isFloat || b.isFloat {
		return finite(a.asFloat() * b.asFloat())
	}
	return multiplyInts(a.int, b.int)
}

func checkDivisor(n number) {
	if n.int == 0 && n.float == 0 {
		fail("division by zero")
	}
}

func divide(a, b number) any {
	checkDivisor(b)
	switch {
	case a.isFloat || b.isFloat:
		return finite(a.asFloat() / b.asFloat())
	case a.int == math.MinInt && b.int == -1:
		overflow(a.int, "/", b.int)
	case a.int%b.int == 0:
		return a.int / b.int
	}
	quotient := float64(a.int) / float64(b.int)
	if max(math.Abs(float64(a.int)), math.Abs(float64(b.int))) >= exactFloats {
		quotient, _ = big.NewRat(int64(a.int), int64(b.int)).Float64()
	}
	if quotient == math.Trunc(quotient) {
		fail("%d / %d would be rounded to a whole number", a.int, b.int)
	}
	return quotient
}

func remainder(a, b number) any {
	checkDivisor(b)
	if a.isFloat || b.isFloat {
		return finite(math.Mod(a.asFloat(), b.asFloat()))
	}
	return a.int % b.int
}

func power(a, b number) any {
	if a.isFloat || b.isFloat || b.int < 0 {
		return finite(math.Pow(a.asFloat(), b.asFloat()))
	}
	exponent := b.int
	if exponent > 64 {
		exponent = 64 + exponent%2 // only 0, 1 and -1 get this far, and parity decides them
	}
	result := 1
	for range exponent {
		var ok bool
		if result, ok = checkedProduct(result, a.int); !ok {
			overflow(a.int, "**", b.int)
		}
	}
	return result
}

// nearest is the float closest to a number. Rounding keeps order, so numbers
// whose floats differ need no closer look.
func nearest(x any) float64 {
	switch x := x.(type) {
	case int:
		return float64(x)
	case float64:
		return x
	}
	f, _ := strconv.ParseFloat(x.(value.Value).JSON(), 64)
	return f
}

func (m *machine) compareNumbers(a, b any) int {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y)
		}
	}
	m.work((sizeOf(a) + sizeOf(b)) / bytesPerStep)
	if order := cmp.Compare(nearest(a), nearest(b)); order != 0 {
		return order
	}
	return value.CompareNumbers(m.value(a), m.value(b))
}

func sizeOf(x any) int {
	if v, ok := x.(value.Value); ok {
		return len(v.JSON())
	}
	return 0
}
