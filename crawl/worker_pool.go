package crawl

import (
	"context"
	"sync"
)

// A workerPool runs tasks on a limited number of goroutines. addTask never blocks, so tasks may add tasks. The order is
// LIFO, so traversal is depth-first and completes subtrees early, which archive fetches require.
type workerPool struct {
	ctx     context.Context // queued tasks are discarded when ctx is done
	running *sync.WaitGroup

	mu               sync.Mutex
	availableWorkers int // the count of goroutines that may still be started
	tasks            []func()
}

func (l *workerPool) addTask(task func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tasks = append(l.tasks, task)
	if l.availableWorkers > 0 {
		l.availableWorkers--
		l.running.Go(func() {
			for task := l.popTask(); task != nil; task = l.popTask() {
				task()
			}
		})
	}
}

func (l *workerPool) popTask() func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.tasks) == 0 || l.ctx.Err() != nil {
		l.availableWorkers++
		return nil
	}
	last := len(l.tasks) - 1
	task := l.tasks[last]
	l.tasks[last], l.tasks = nil, l.tasks[:last]
	return task
}
