commons_harvest__open-default: {steps: 600, seek: Apple, aim: {fire_zap: Avatar.*}, focus: 0.15}
