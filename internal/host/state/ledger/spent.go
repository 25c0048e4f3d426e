package ledger

import (
	"database/sql"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// Spent returns the tokens and money that each feature has used in a run, or in all runs if run is empty. What was
// used outside any iteration is under the empty id.
func (l *Ledger) Spent(run string) (map[string]event.Spent, error) {
	byFeature := map[string]event.Spent{}
	add := func(c cost) {
		c.spent.Add(byFeature[c.feature])
		byFeature[c.feature] = c.spent
	}

	// Each cost counts once: by the total that ends its iteration, or else by the model's replies.
	ended := map[iterationID]bool{}
	err := l.eachCost(endsIteration, run, func(c cost) {
		ended[c.iteration] = true
		add(c)
	})
	if err != nil {
		return nil, err
	}
	err = l.eachCost("type = 'model.replied'", run, func(c cost) {
		if !ended[c.iteration] {
			add(c)
		}
	})
	return byFeature, err
}

type iterationID struct {
	run    string
	number int64
}

// A cost is what one event says was spent, and on what.
type cost struct {
	iteration iterationID
	feature   string
	spent     event.Spent
}

// eachCost calls use for each event that meets a condition, in one run or in all if run is empty.
func (l *Ledger) eachCost(condition, run string, use func(cost)) error {
	scan := func(rows *sql.Rows) error {
		var c cost
		var data string
		if err := rows.Scan(&c.iteration.run, &data); err != nil {
			return err
		}
		c.parse(data)
		use(c)
		return nil
	}
	return l.each(scan, "SELECT run, json FROM events WHERE "+condition+" AND ?1 IN ('', run)", run)
}

// parse reads an event's JSON. SQLite's own JSON functions would take several times as long.
func (c *cost) parse(data string) {
	var isReviewers, isUnpriced bool
	for key, value := range gjson.Parse(data).ForEach {
		switch key.Str {
		case "iteration":
			c.iteration.number = value.Int()
		case "feature":
			c.feature = value.Str
		case "tokens", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens":
			c.spent.Tokens += value.Int()
		case "cost_usd":
			c.spent.CostUSD = value.Num
		case "cost_is_estimate":
			c.spent.Estimate = value.Bool()
		case "cost_at_highest_price":
			c.spent.AtHighestPrice = value.Bool()
		case "unpriced":
			isUnpriced = value.Bool()
		case "cost_is_incomplete":
			c.spent.Incomplete = value.Bool()
		case "review_tokens":
			c.spent.ReviewTokens = value.Int()
		case "review_cost_usd":
			c.spent.ReviewCostUSD = value.Num
		case "by_reviewer":
			isReviewers = value.Bool()
		}
	}
	if isUnpriced {
		c.spent = c.spent.OfUnknownPrice()
	}
	if isReviewers {
		c.spent = c.spent.OnReview()
	}
}
