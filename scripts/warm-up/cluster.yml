# The kubeconfig for play.yml. Nothing can listen on port 0.
current-context: nowhere
contexts: [{ name: nowhere, context: { cluster: nowhere, user: nobody } }]
clusters: [{ name: nowhere, cluster: { server: 'https://127.0.0.1:0' } }]
users: [{ name: nobody, user: { token: none } }]
