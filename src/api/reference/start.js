// Without a validator, the page contacts nothing but its own server.
window.SwaggerUIBundle({ url: '../v1/openapi.json', dom_id: '#reference', deepLinking: true, validatorUrl: null });
