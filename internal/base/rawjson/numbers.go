package rawjson

import "math/big"

// CompareNumbers orders two JSON numbers by value, with every digit. It fails where Number does.
func CompareNumbers(a, b Value) (order int, ok bool) {
	x, y := Number(a), Number(b)
	if x == nil || y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

// Number returns the value of a JSON number, or nil for anything else and for absurd lengths.
func Number(v Value) *big.Float {
	const maxDigits, bitsPerDigit = 200, 4
	if v.Kind() != '0' || len(v) > maxDigits {
		return nil
	}
	value, _, _ := big.ParseFloat(string(v), 10, bitsPerDigit*maxDigits, big.ToNearestEven)
	return value
}
