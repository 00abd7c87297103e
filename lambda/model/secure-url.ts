/** Whether nobody on the way can read or change the traffic: it is HTTPS, or it never leaves the machine. */
export const isSecureUrl = ({ protocol, hostname }: URL) =>
  protocol === 'https:' || ['127.0.0.1', 'localhost', '[::1]'].includes(hostname);
