import { defineInfoModule } from '../../src/families/gcp/info-module.js'

export default defineInfoModule('firewall', 'List Compute Engine firewall rules')
