package simhash

import "sync"

// A progressMeter sums the workers' progress, and calls report once per percent of total.
type progressMeter struct {
	report func(done, total int)
	total  int

	mu   sync.Mutex
	done int
}

func (m *progressMeter) addCompletedCount(n int) {
	if m.report == nil || n == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.done * 100 / m.total
	m.done += n
	if m.done*100/m.total != before {
		m.report(m.done, m.total)
	}
}
