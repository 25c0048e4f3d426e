package ledger

import (
	"database/sql"

	"github.com/ralph-box/ralph-box/internal/event"
)

const (
	closing   = "type IN ('iteration.accepted', 'iteration.rejected')"
	iteration = "run || '/' || coalesce(json ->> 'iteration', '')"
	// spending selects the events that count each cost once: the sum that closes
	// an iteration, or the replies themselves where there is no such sum.
	spending = closing + " OR type = 'model.replied' AND " + iteration + " NOT IN (SELECT " + iteration + " FROM events WHERE " + closing + ")"
)

// Spent returns what each feature has used in a run, or in all if run is empty.
// What was used outside any iteration is under the empty id.
func (l *Ledger) Spent(run string) (map[string]event.Spent, error) {
	byFeature := map[string]event.Spent{}
	return byFeature, l.each(func(rows *sql.Rows) error {
		var feature string
		var s event.Spent
		err := rows.Scan(&feature, &s.Tokens, &s.CostUSD, &s.Estimate, &s.Incomplete)
		byFeature[feature] = s
		return err
	}, `SELECT coalesce(json ->> 'feature', ''),
		sum(coalesce(json ->> 'tokens',
			(json ->> 'input_tokens') + (json ->> 'output_tokens') + (json ->> 'cache_read_tokens') + (json ->> 'cache_write_tokens'), 0)),
		total(json ->> 'cost_usd'),
		max(coalesce(json ->> 'cost_is_estimate', 0)),
		max(coalesce(json ->> 'cost_is_incomplete', json ->> 'unpriced', 0))
		FROM events WHERE ?1 IN ('', run) AND (`+spending+`) GROUP BY 1`, run)
}
