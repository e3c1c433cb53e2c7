package httpclient

// CloseIdleConnections closes the connections that no request is using. The client stays usable.
func (c *Client) CloseIdleConnections() { c.http.CloseIdleConnections() }
