package awake

import (
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestASuspensionIsNotCounted(t *testing.T) {
	start := time.Now()
	c := &clock{last: start}
	Equal(t, "after a second", c.read(start.Add(time.Second)), Time(time.Second))
	Equal(t, "after a night's sleep", c.read(start.Add(8*time.Hour)), Time(time.Second))
	Equal(t, "a reading that was overtaken", c.read(start), Time(time.Second))
	Equal(t, "a second later", c.read(start.Add(8*time.Hour+time.Second)), Time(2*time.Second))
}
