# The login flow of the bundled shop. The password comes from GLEANER_SECRET_SHOP_PASSWORD.
version: 1
login:
  - navigate: http://127.0.0.1:8123/login
  - fill: { selector: '#email', value: buyer@shop.example }
  - fill: { selector: '#password', secret: SHOP_PASSWORD }
  - click: form button
  - waitFor: '#orders'
expiredWhen: { url: /login }
