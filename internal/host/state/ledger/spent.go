package ledger

import (
	"database/sql"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// Spent returns what each feature has used in a run, or in all if run is empty.
// What was used outside any iteration is under the empty id.
func (l *Ledger) Spent(run string) (map[string]event.Spent, error) {
	type place struct {
		run    string
		number int64
	}
	byFeature, closed := map[string]event.Spent{}, map[place]bool{}
	// Each cost counts once: by the sum that closes an iteration, or else by its replies.
	// SQLite's own JSON functions take several times as long.
	add := func(condition string, closes bool) error {
		return l.each(func(rows *sql.Rows) error {
			var it place
			var data, feature string
			var s event.Spent
			err := rows.Scan(&it.run, &data)
			for key, value := range gjson.Parse(data).ForEach {
				switch key.Str {
				case "iteration":
					it.number = value.Int()
				case "feature":
					feature = value.Str
				case "tokens", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens":
					s.Tokens += value.Int()
				case "cost_usd":
					s.CostUSD = value.Num
				case "cost_is_estimate":
					s.Estimate = value.Bool()
				case "cost_is_incomplete", "unpriced":
					s.Incomplete = value.Bool()
				}
			}
			if closes || !closed[it] {
				s.Add(byFeature[feature])
				byFeature[feature], closed[it] = s, closes
			}
			return err
		}, "SELECT run, json FROM events WHERE "+condition+" AND ?1 IN ('', run)", run)
	}
	if err := add(closing, true); err != nil {
		return nil, err
	}
	return byFeature, add("type = 'model.replied'", false)
}
