package data

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/emerald-flow/emerald/internal/templating"
	"github.com/emerald-flow/emerald/internal/value"
)

// numberIn reads a number, or text that holds one, as files of rows give them.
func numberIn(v value.Value) (value.Value, bool) {
	if v.Kind() == value.KindString {
		return templating.ParseNumber(v.Text())
	}
	return v, v.Kind() == value.KindNumber
}

// nearest is the float closest to a number. Rounding keeps order, so numbers
// whose floats differ need no closer look.
func nearest(n value.Value) float64 {
	f, _ := strconv.ParseFloat(n.JSON(), 64)
	return f
}

// longestNumber bounds the digits and the exponent of a number in a total.
const longestNumber = 400

// total adds decimal numbers without rounding, so that 0.1 and 0.2 make 0.3.
type total struct {
	// units counts 10^-scale.
	units, addend big.Int
	scale         int
}

func powerOfTen(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// add reports whether the number is within the limit.
func (t *total) add(n value.Value) bool {
	digits, exponent := n.JSON(), int64(0)
	if at := strings.IndexAny(digits, "eE"); at >= 0 {
		exponent, _ = strconv.ParseInt(digits[at+1:], 10, 32) // clamped if out of range
		digits = digits[:at]
	}
	if len(digits) > longestNumber || max(exponent, -exponent) > longestNumber {
		return false
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	scale := len(fraction) - int(exponent)
	if scale > t.scale {
		t.units.Mul(&t.units, powerOfTen(scale-t.scale))
		t.scale = scale
	}
	digits = whole + fraction + strings.Repeat("0", t.scale-scale)
	if small, err := strconv.ParseInt(digits, 10, 64); err == nil {
		t.addend.SetInt64(small)
	} else {
		t.addend.SetString(digits, 10)
	}
	t.units.Add(&t.units, &t.addend)
	return true
}

// over divides the total. Only a quotient whose decimals never end is rounded.
func (t *total) over(count int) value.Value {
	denominator := powerOfTen(t.scale)
	quotient := new(big.Rat).SetFrac(&t.units, denominator.Mul(denominator, big.NewInt(int64(count))))
	if decimals, exact := quotient.FloatPrec(); exact {
		return value.Trusted(quotient.FloatString(decimals))
	}
	const keptDecimals, largestWithThem = 6, 1e9
	if f, _ := quotient.Float64(); math.Abs(f) < largestWithThem {
		rounded, _ := value.Float(f) // finite, as it is small
		return rounded
	}
	return value.Trusted(quotient.FloatString(keptDecimals))
}
