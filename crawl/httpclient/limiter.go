package httpclient

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	slowDownFactor   = 0.7
	minRateFraction  = 1.0 / 16  // the minimum rate, as a fraction of the configured rate
	recoveryFraction = 1.0 / 200 // the fraction of the configured rate that is added after each success
	// slowDownWindow is the interval within which several throttling responses decrease the rate only once.
	slowDownWindow = time.Second
)

// A limiter is the adaptive rate limiter of one endpoint. All users of a workspace share the server's limit, so the
// rate decreases multiplicatively when throttled and increases additively on success.
type limiter struct {
	maxRate     rate.Limit
	tokenBucket *rate.Limiter

	mu       sync.Mutex
	slowedAt time.Time
	resumeAt time.Time
}

func newLimiter(perSecond float64) *limiter {
	return &limiter{maxRate: rate.Limit(perSecond), tokenBucket: rate.NewLimiter(rate.Limit(perSecond), 1)}
}

func (l *limiter) waitForToken(ctx context.Context) error {
	for {
		// Limiter.Wait is not used because it fails before a deadline, with an error other than ctx.Err().
		if err := Sleep(ctx, l.tokenBucket.Reserve().Delay()); err != nil {
			return err
		}
		l.mu.Lock()
		pause := time.Until(l.resumeAt)
		l.mu.Unlock()
		if pause <= 0 {
			return nil
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// decreaseRate lowers the rate and blocks all requests to the endpoint for the duration pause.
func (l *limiter) decreaseRate(pause time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	resume := now.Add(pause)
	if resume.After(l.resumeAt) {
		l.resumeAt = resume
	}
	if now.Sub(l.slowedAt) >= slowDownWindow {
		l.slowedAt = now
		l.tokenBucket.SetLimit(max(l.tokenBucket.Limit()*slowDownFactor, l.maxRate*minRateFraction))
	}
}

func (l *limiter) increaseRate() {
	l.mu.Lock()
	defer l.mu.Unlock()
	current := l.tokenBucket.Limit()
	if current < l.maxRate {
		l.tokenBucket.SetLimit(min(current+l.maxRate*recoveryFraction, l.maxRate))
	}
}
