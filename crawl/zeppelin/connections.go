package zeppelin

// CloseIdleConnections implements crawl.PooledSource.
func (s *Source) CloseIdleConnections() { s.client.CloseIdleConnections() }
