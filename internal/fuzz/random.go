package fuzz

import (
	"math/rand/v2"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

// drawn returns random valid arguments. They mix the edges of several members with values in between.
func (g *generator) drawn() rawjson.Value {
	const tries, maxValues = 10, 200
	for range tries {
		left := maxValues
		if value := g.draw(g.root, &left); g.root.takes(value) {
			return value
		}
	}
	return g.plain(g.root)
}

// draw returns plain values once none are left to draw, which ends a schema that holds itself.
func (g *generator) draw(s slot, left *int) rawjson.Value {
	forms := s.Forms()
	*left--
	if *left < 0 || len(forms) == 0 {
		return g.plain(s)
	}
	form := pick(g.random, forms)
	var value rawjson.Value
	switch {
	case form.Type == "object":
		value = g.drawObject(form, left)
	case form.Type == "array":
		value = g.drawArray(s, form, left)
	case form.Type != "" && g.random.IntN(4) == 0: // a refusal of one member would hide what the others do
	case form.Type == "string" && g.random.IntN(3) == 0:
		value = s.first(rawjson.Quote(randomText(s.name, form, g.random)))
	case (form.Type == "number" || form.Type == "integer") && g.random.IntN(2) == 0:
		value = s.first(randomNumber(form, g.random))
	default:
		if values := g.scalars(s, form); len(values) > 0 {
			value = pick(g.random, values)
		}
	}
	if value == nil || isContainer(form) && s != g.root && !s.takes(value) {
		return g.plain(s)
	}
	return value
}

func (g *generator) drawObject(form *arguments.Form, left *int) rawjson.Value {
	var fields []rawjson.Field
	for _, member := range form.Members {
		if member.Required || g.random.IntN(2) == 0 {
			fields = append(fields, rawjson.Field{Name: member.Name, Value: g.draw(slotOf(member), left)})
		}
	}
	for _, field := range g.further(form, form.MinSize+g.random.IntN(4)) {
		fields = append(fields, rawjson.Field{Name: field.Name, Value: g.draw(slot{"", form.Rest}, left)})
	}
	return rawjson.With(rawjson.Object(), fields...)
}

func (g *generator) drawArray(s slot, form *arguments.Form, left *int) rawjson.Value {
	size := max(form.MinSize, len(form.Tuple)) + g.random.IntN(5)
	if form.MaxSize >= 0 {
		size = min(size, form.MaxSize)
	}
	var elements []rawjson.Value
	for i := range min(size, maxElements) {
		if value := g.draw(s.element(form, i), left); value != nil {
			elements = append(elements, value)
		}
	}
	return rawjson.Array(elements)
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }
