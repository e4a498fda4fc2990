package fuzz

import (
	"math/big"
	"math/rand/v2"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

// large stands in for a bound that a schema lacks. A server that makes so many of something should still survive.
const large = 1_000_000

// numbers returns an ordinary number and then the edges of a form. Some may be invalid.
func numbers(form *arguments.Form) (values []rawjson.Value) {
	add := func(numbers ...*big.Rat) {
		for _, number := range numbers {
			values = append(values, spell(onGrid(form, number)))
		}
	}
	for _, example := range form.Examples {
		if example.Kind() == '0' && string(example) != "0" {
			values = append(values, example)
		}
	}
	add(big.NewRat(1, 1))
	if form.Minimum != nil && form.Maximum != nil {
		middle := new(big.Rat).Add(form.Minimum, form.Maximum)
		if span := new(big.Rat).Sub(form.Maximum, form.Minimum); span.Cmp(big.NewRat(large, 1)) < 0 {
			add(middle.Quo(middle, big.NewRat(2, 1)))
		}
	}
	add(new(big.Rat))
	if form.Minimum != nil {
		add(form.Minimum, new(big.Rat).Add(form.Minimum, step(form)))
	}
	add(big.NewRat(-1, 1))
	if form.Maximum != nil {
		add(form.Maximum, new(big.Rat).Sub(form.Maximum, step(form)))
	}
	add(big.NewRat(5, 2), big.NewRat(100, 1), big.NewRat(large, 1), big.NewRat(-large, 1))
	return values
}

// beyondBounds returns the numbers just outside a form's bounds.
func beyondBounds(form *arguments.Form) (values []rawjson.Value) {
	if form.Minimum != nil {
		values = append(values, spell(new(big.Rat).Sub(form.Minimum, step(form))))
	}
	if form.Maximum != nil {
		values = append(values, spell(new(big.Rat).Add(form.Maximum, step(form))))
	}
	return values
}

// randomNumber returns a number within the bounds, and mostly a small one.
func randomNumber(form *arguments.Form, random *rand.Rand) rawjson.Value {
	reach := pick(random, []int64{5, 20, 200, 5000})
	low, high := big.NewRat(-reach/4, 1), big.NewRat(reach, 1)
	if form.Minimum != nil && form.Minimum.Cmp(big.NewRat(-large, 1)) > 0 {
		low, high = form.Minimum, high.Add(high, form.Minimum)
	}
	if form.Maximum != nil && form.Maximum.Cmp(high) < 0 {
		high = form.Maximum
	}
	number := new(big.Rat).Sub(high, low)
	number.Mul(number, big.NewRat(random.Int64N(1001), 1000))
	return spell(onGrid(form, number.Add(number, low)))
}

// step returns the distance from a number to its neighbour.
func step(form *arguments.Form) *big.Rat {
	switch {
	case form.MultipleOf != nil && form.Type == "integer":
		return new(big.Rat).SetInt(form.MultipleOf.Num())
	case form.MultipleOf != nil:
		return form.MultipleOf
	case form.Type == "integer":
		return big.NewRat(1, 1)
	}
	return big.NewRat(1, 1000)
}

// onGrid rounds a number towards zero, to one that the form's type and multipleOf allow.
func onGrid(form *arguments.Form, number *big.Rat) *big.Rat {
	if form.MultipleOf == nil && form.Type != "integer" {
		return number
	}
	steps := new(big.Rat).Quo(number, step(form))
	steps.SetInt(new(big.Int).Quo(steps.Num(), steps.Denom()))
	return steps.Mul(steps, step(form))
}

func spell(number *big.Rat) rawjson.Value {
	digits, _ := number.FloatPrec()
	return rawjson.Value(number.FloatString(digits))
}
