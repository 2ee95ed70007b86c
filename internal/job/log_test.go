package job

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func flood(ctx context.Context, log *Log, lines int) {
	padding := strings.Repeat("x", 10_000)
	for i := range lines {
		log.AwaitRoom(ctx)
		log.Add(Event{Kind: Stderr, Text: strconv.Itoa(i) + " " + padding})
	}
	log.Close()
}

func TestSlowWatcherMissesNothingAndBoundsTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log Log
		time.AfterFunc(time.Second, func() { flood(t.Context(), &log, 2000) })
		seen := 0
		err := log.Watch(t.Context(), func(e Event) {
			time.Sleep(time.Second)
			if kept, _ := log.Kept(); !strings.HasPrefix(e.Text, strconv.Itoa(seen)+" ") || len(kept) > 500 {
				t.Fatalf("event %d is %.10q, and %d are kept", seen, e.Text, len(kept))
			}
			seen++
		})
		if err != nil || seen != 2000 {
			t.Errorf("saw %d events, then %v", seen, err)
		}
	})
}

func TestLateWatcherGetsTheLatestEvents(t *testing.T) {
	var log Log
	flood(t.Context(), &log, 2000)
	err := log.Follow(t.Context(), 5, func(events []Event, first int) error {
		if first < 1500 || first+len(events) != 2000 || !strings.HasPrefix(events[0].Text, strconv.Itoa(first)+" ") {
			t.Errorf("got %d events from number %d", len(events), first)
		}
		return context.Canceled
	})
	if err != context.Canceled {
		t.Errorf("got %v", err)
	}
}

func TestWatcherThatLeavesFreesTheWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log Log
		ctx, leave := context.WithCancel(t.Context())
		go log.Watch(ctx, func(Event) { <-ctx.Done() })
		synctest.Wait()
		began := time.Now()
		time.AfterFunc(time.Minute, leave)
		if flood(t.Context(), &log, 2000); time.Since(began) != time.Minute {
			t.Errorf("the writer took %v", time.Since(began))
		}
	})
}

func TestStateIsItsNameInJSON(t *testing.T) {
	var job Status
	if err := json.Unmarshal([]byte(`{"State":"KILLED"}`), &job); err != nil || job.State != Killed {
		t.Errorf("read %v, %v", job.State, err)
	}
	if text, _ := json.Marshal(Prep); string(text) != `"PREP"` {
		t.Errorf("wrote %s", text)
	}
	if json.Unmarshal([]byte(`"DONE"`), &job.State) == nil {
		t.Error("an unknown state was accepted")
	}
}
