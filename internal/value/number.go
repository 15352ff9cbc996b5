package value

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Int returns an integer.
func Int[T int | int64](n T) Value { return Value{raw: strconv.FormatInt(int64(n), 10)} }

// Float returns a number in its shortest form. JSON has no NaN or infinity.
func Float(f float64) (Value, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return Value{}, fmt.Errorf("the result (%v) is not a finite number", f)
	}
	return Value{raw: string(jsontext.AppendFloat(nil, f, 64))}, nil
}

// Int64 returns a number that is written as an integer and fits.
func (v Value) Int64() (int64, bool) {
	if v.Kind() != KindNumber || strings.ContainsAny(v.raw, ".eE") {
		return 0, false
	}
	n, err := strconv.ParseInt(v.raw, 10, 64)
	return n, err == nil
}

// Float64 returns the nearest float64 to a number, and whether writing that
// float gives the same number back, as it does for 19.99.
func (v Value) Float64() (f float64, exact bool) {
	if v.Kind() != KindNumber {
		return 0, false
	}
	f, err := strconv.ParseFloat(v.raw, 64)
	if err != nil {
		return f, false
	}
	const alwaysExactDigits = 15
	if len(v.raw) <= alwaysExactDigits && !strings.ContainsAny(v.raw, "eE") {
		return f, true
	}
	return f, parseDecimal(v.raw) == parseDecimal(strconv.FormatFloat(f, 'e', -1, 64))
}

// CompareNumbers orders two numbers exactly, however many digits they have.
func CompareNumbers(a, b Value) int {
	x, y := parseDecimal(a.raw), parseDecimal(b.raw)
	if x.sign != y.sign {
		return cmp.Compare(x.sign, y.sign)
	}
	return x.sign * cmp.Or(cmp.Compare(x.exponent, y.exponent), strings.Compare(x.digits, y.digits))
}

// decimal is sign × 0.digits × 10^exponent, with no zero at either end of digits.
type decimal struct {
	sign     int
	digits   string
	exponent int64
}

func parseDecimal(text string) decimal {
	d := decimal{sign: 1}
	if rest, negative := strings.CutPrefix(text, "-"); negative {
		d.sign, text = -1, rest
	}
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		// An exponent out of range comes back clamped, which keeps the order.
		d.exponent, _ = strconv.ParseInt(text[at+1:], 10, 48)
		text = text[:at]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return decimal{}
	}
	d.exponent += int64(len(digits) - len(fraction))
	d.digits = strings.TrimRight(digits, "0")
	return d
}
