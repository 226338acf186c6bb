"""Ways to work the appliance from elsewhere: the web console, VISCA and MQTT."""
